openapi: 3.1.0
info:
  title: Tarn
  version: "1"
  description: |
    A lakehouse catalog: tables of Parquet files, with all their metadata behind one server.

    Iceberg's REST protocol is served at `/iceberg`. Iceberg's own OpenAPI file describes that.

    - Names keep their case and match without it. In a path, percent-encode them.
    - A body needs no `Content-Type`. An unknown field or query parameter is an error, and a field
      that is `null` counts as absent. Replies may gain fields.
    - An integer may be sent as a string. A number that a double cannot hold exactly as written
      must be, except in an append or a commit.
    - Ids and cursors are opaque, and work only for the principal that got them.
    - Whatever the caller has no grant on answers 404.
    - `x-needs` lists the privileges that a call takes, on the table, view, namespace or catalog
      that it is about. `a|b` is either, and `any` is any at all.
    - The header `Tarn-Act-As: NAME`, percent-encoded, makes a call as that principal. It takes
      `impersonate`, or `admin` on the catalog where a call has `x-previews`. Calls that manage
      access refuse it.
    - The header `Tarn-Branch: NAME`, percent-encoded, makes a call on that branch. The tables of the
      branch's namespace are then the branch's. Others are read from main, and cannot be changed.
    - The header `Tarn-Timeout: SECONDS` gives a call a deadline, past which it fails with
      `deadline_exceeded`. A call also stops if its connection is closed.
security:
  - token: []

paths:
  /v1/namespaces:
    post:
      operationId: createNamespace
      x-needs: [create]
      summary: Create a namespace. Needs `create` on the catalog, or `admin` to choose a store.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              additionalProperties: false
              properties:
                name: {$ref: "#/components/schemas/NamespaceName"}
                store: {$ref: "#/components/schemas/StoreName"}
      responses:
        "201": {$ref: "#/components/responses/Namespace"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listNamespaces
      x-needs: []
      summary: List the namespaces in which the caller has any grant, by name.
      parameters: [{$ref: "#/components/parameters/page_size"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200":
          description: A page of namespaces.
          content:
            application/json:
              schema:
                type: object
                required: [namespaces, next]
                properties:
                  namespaces: {type: array, items: {$ref: "#/components/schemas/Namespace"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: getNamespace
      x-needs: [any]
      summary: Describe a namespace.
      responses:
        "200": {$ref: "#/components/responses/Namespace"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: dropNamespace
      x-needs: [alter]
      summary: Drop a namespace that has no tables, views or branches. Needs `alter`.
      parameters: [{$ref: "#/components/parameters/key"}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/rename:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    post:
      operationId: renameNamespace
      x-needs: [alter, create]
      summary: Rename a namespace. Needs `alter` on it and `create` on the catalog.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody: {$ref: "#/components/requestBodies/Rename"}
      responses:
        "200": {$ref: "#/components/responses/Namespace"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/clone:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    post:
      operationId: cloneNamespace
      x-needs: [select, create]
      summary: >-
        Clone every table of a namespace, in one commit. Needs `select` on it, and `create` on `to`,
        or on the catalog if that is yet to be made. Views are left out.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [to]
              properties:
                to: {type: string}
                version: {type: integer, minimum: 0}
                tag: {type: string}
                detach: {type: boolean, description: Needs `bypass_policies` on the namespace.}
      responses:
        "201":
          description: The namespace that has the clones.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [name, tables]
                properties:
                  name: {type: string}
                  tables: {type: integer, description: How many were cloned.}
                  version: {type: integer, description: Absent if there was no table.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/branches:
    post:
      operationId: createBranch
      x-needs: [branch]
      summary: Branch a namespace, as it is now or as it was. Needs `branch` on it.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, namespace]
              additionalProperties: false
              properties:
                name: {type: string, description: "No other branch of any namespace may have it, and it cannot be `main`."}
                namespace: {$ref: "#/components/schemas/NamespaceName"}
                version: {type: integer, minimum: 0}
                tag: {type: string, description: The tables that have this tag must have it at one version.}
                ttl: {$ref: "#/components/schemas/BranchTtl"}
      responses:
        "201": {$ref: "#/components/responses/Branch"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listBranches
      x-needs: []
      summary: List the branches of the namespaces in which the caller has any grant, by name.
      parameters:
        - {name: namespace, in: query, schema: {type: string}, description: Only this namespace's.}
        - {$ref: "#/components/parameters/page_size"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: A page of branches.
          content:
            application/json:
              schema:
                type: object
                required: [branches, next]
                properties:
                  branches: {type: array, items: {$ref: "#/components/schemas/Branch"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/branches/{branch}:
    parameters: [{$ref: "#/components/parameters/branch"}]
    get:
      operationId: getBranch
      x-needs: [any]
      summary: Describe a branch.
      responses:
        "200": {$ref: "#/components/responses/Branch"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: dropBranch
      x-needs: [branch, alter]
      summary: Drop a branch, with all that it has not merged. Needs `branch` and, unless the caller made it, `alter` on the namespace.
      parameters: [{$ref: "#/components/parameters/key"}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/branches/{branch}/renew:
    parameters: [{$ref: "#/components/parameters/branch"}]
    post:
      operationId: renewBranch
      x-needs: [branch, alter]
      summary: Set when a branch expires. Needs what dropping it does.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                ttl: {$ref: "#/components/schemas/BranchTtl"}
      responses:
        "200": {$ref: "#/components/responses/Branch"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/branches/{branch}/diff:
    parameters: [{$ref: "#/components/parameters/branch"}]
    get:
      operationId: diffBranch
      x-needs: [any]
      summary: List the tables that a branch has made, dropped or changed since its base, of those that the caller may select.
      description: >
        Under row policies, a table's rows count as changed only if some that the caller may see have.
        A name comes twice if the branch dropped its table and made another.
      parameters: [{$ref: "#/components/parameters/page_size"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200":
          description: A page of tables.
          content:
            application/json:
              schema:
                type: object
                required: [base, head, tables, next]
                properties:
                  base: {$ref: "#/components/schemas/Version"}
                  head: {$ref: "#/components/schemas/Version"}
                  tables: {type: array, items: {$ref: "#/components/schemas/TableDiff"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/branches/{branch}/merge:
    parameters: [{$ref: "#/components/parameters/branch"}]
    post:
      operationId: mergeBranch
      x-needs: [append]
      summary: Commit a branch's changes to main, under one version.
      description: >
        Needs `append`, `delete` and `alter` on each table as far as the branch's changes do, `create`
        for a table that it made, and no policy or mask on any of them. The branch then has main's
        tables as of the merge. A conflict is 409 `conflict` with `conflicts`, in a dry run too. With
        nothing to merge, no version is drawn and the branch's tables stay as they are.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                dry_run: {type: boolean, default: false}
                head: {$ref: "#/components/schemas/Version", description: Refuse with 409 if the branch has been changed after this version.}
                tables: {type: array, minItems: 1, maxItems: 1000, items: {$ref: "#/components/schemas/TableName"}, description: "Only these, by their names on the branch."}
                drop: {type: boolean, default: false, description: Drop the branch too. Needs what dropping it does.}
                message: {$ref: "#/components/schemas/Message"}
                labels: {$ref: "#/components/schemas/Labels"}
                wait: {$ref: "#/components/schemas/Wait"}
      responses:
        "200": {$ref: "#/components/responses/Merge"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/branches/{branch}/update:
    parameters: [{$ref: "#/components/parameters/branch"}]
    post:
      operationId: updateBranch
      x-needs: [branch, alter, append]
      summary: Bring main's changes into a branch, which keeps its own.
      description: >
        Needs what dropping the branch and merging it would, and has a merge's conflicts.
        The branch's history begins anew at the reply's version. `tables` lists the changes that the
        branch still has.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                dry_run: {type: boolean, default: false}
                head: {$ref: "#/components/schemas/Version"}
                tables: {type: array, minItems: 1, maxItems: 1000, items: {$ref: "#/components/schemas/TableName"}}
                message: {$ref: "#/components/schemas/Message"}
                labels: {$ref: "#/components/schemas/Labels"}
                wait: {$ref: "#/components/schemas/Wait"}
      responses:
        "200": {$ref: "#/components/responses/Merge"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables:
    post:
      operationId: createTable
      x-needs: [create]
      summary: Create a table. Needs `create` on its namespace.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              additionalProperties: false
              properties:
                name: {$ref: "#/components/schemas/TableName"}
                footer:
                  type: string
                  contentEncoding: base64
                  description: In place of `columns`, the end of a Parquet file, from its footer on.
                columns: {type: array, minItems: 1, items: {$ref: "#/components/schemas/NewColumn"}}
                key: {$ref: "#/components/schemas/Key"}
                sequence: {$ref: "#/components/schemas/Sequence"}
                cluster_by: {$ref: "#/components/schemas/ClusterBy"}
                row_security: {$ref: "#/components/schemas/RowSecurity"}
                verify: {$ref: "#/components/schemas/Verify"}
                inline_limit: {$ref: "#/components/schemas/InlineLimit"}
                file_size: {$ref: "#/components/schemas/FileSize"}
                retention: {$ref: "#/components/schemas/Retention"}
                comment: {$ref: "#/components/schemas/Comment"}
      responses:
        "201": {$ref: "#/components/responses/Table"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listTables
      x-needs: []
      summary: List the tables on which the caller has any grant, by name.
      parameters:
        - {name: namespace, in: query, schema: {type: string}, description: Only this namespace's.}
        - {$ref: "#/components/parameters/page_size"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: A page of tables.
          content:
            application/json:
              schema:
                type: object
                required: [tables, next]
                properties:
                  tables:
                    type: array
                    items:
                      type: object
                      required: [name]
                      properties:
                        name: {$ref: "#/components/schemas/TableName"}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/dropped-tables:
    get:
      operationId: listDroppedTables
      x-needs: []
      summary: List the tables that `undrop` can bring back, the last to be dropped first.
      parameters:
        - {name: namespace, in: query, schema: {type: string}, description: Only this namespace's.}
        - {$ref: "#/components/parameters/page_size"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: A page of those on which the caller has any grant.
          content:
            application/json:
              schema:
                type: object
                required: [tables, next]
                properties:
                  tables:
                    type: array
                    items:
                      type: object
                      required: [name, version, dropped_at]
                      properties:
                        name: {$ref: "#/components/schemas/TableName"}
                        version: {$ref: "#/components/schemas/Version"}
                        dropped_at: {$ref: "#/components/schemas/Time"}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/dropped-tables/{table}/purge:
    parameters: [{$ref: "#/components/parameters/table"}]
    post:
      operationId: purgeTable
      x-needs: [admin]
      summary: Remove a dropped table for good, without waiting out its retention. Needs `admin`.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [version]
              additionalProperties: false
              properties:
                version: {$ref: "#/components/schemas/Version", description: The one that dropped it.}
      responses:
        "200":
          description: It cannot be brought back. The table's erasures list the purge under this version.
          content:
            application/json:
              schema:
                type: object
                required: [version]
                properties:
                  version: {$ref: "#/components/schemas/Version"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}:
    parameters: [{$ref: "#/components/parameters/table"}]
    get:
      operationId: getTable
      x-needs: [any]
      x-previews: true
      summary: Describe a table. Needs any privilege on it.
      responses:
        "200": {$ref: "#/components/responses/Table"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: dropTable
      x-needs: [alter]
      summary: Drop a table. Needs `alter`. Its name is free at once, and its grants do not pass on.
      parameters: [{$ref: "#/components/parameters/key"}]
      responses:
        "200": {$ref: "#/components/responses/Version"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/rename:
    parameters: [{$ref: "#/components/parameters/table"}]
    post:
      operationId: renameTable
      x-needs: [alter, create]
      summary: Rename a table, with its history, grants and policies.
      description: >
        Needs `alter` on the table and `create` on the namespace. A move to another namespace needs
        `admin` on the table, since that namespace's grants then apply to it.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [to]
              additionalProperties: false
              properties:
                to: {type: string, description: "The whole new name, as `namespace.name`."}
                lift:
                  type: boolean
                  default: false
                  description: >
                    Without this, a table cannot leave a namespace whose policies or masks the other
                    one does not have too. Needs `admin` on the namespace that it leaves.
      responses:
        "200": {$ref: "#/components/responses/Table"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/views:
    post:
      operationId: createView
      x-needs: [create]
      summary: Create a view. Needs `create` on its namespace.
      description: Tarn stores the SQL and never runs it. Engines run it with the rights of its reader.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, sql, columns]
              additionalProperties: false
              properties:
                name: {$ref: "#/components/schemas/ViewName"}
                sql: {$ref: "#/components/schemas/ViewSql"}
                columns: {type: array, minItems: 1, items: {$ref: "#/components/schemas/NewColumn"}}
                default_catalog: {$ref: "#/components/schemas/DefaultCatalog"}
                default_namespace: {$ref: "#/components/schemas/DefaultNamespace"}
                summary: {$ref: "#/components/schemas/ViewSummary"}
                comment: {$ref: "#/components/schemas/Comment"}
                properties: {$ref: "#/components/schemas/PropertyChanges"}
      responses:
        "201": {$ref: "#/components/responses/View"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listViews
      x-needs: []
      summary: List the views on which the caller has any grant, by name.
      parameters:
        - {name: namespace, in: query, schema: {type: string}, description: Only this namespace's.}
        - {$ref: "#/components/parameters/page_size"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: A page of views.
          content:
            application/json:
              schema:
                type: object
                required: [views, next]
                properties:
                  views:
                    type: array
                    items:
                      type: object
                      required: [name]
                      properties:
                        name: {$ref: "#/components/schemas/ViewName"}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/views/{view}:
    parameters: [{$ref: "#/components/parameters/view"}]
    get:
      operationId: getView
      x-needs: [any]
      x-previews: true
      summary: Describe a view. Needs any privilege on it, and `select` for its SQL.
      responses:
        "200": {$ref: "#/components/responses/View"}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: replaceView
      x-needs: [alter]
      summary: Give a view a new definition. Needs `alter`.
      description: >
        The new version has only the dialects that are given. The view keeps its grants, and the
        comment and properties that are not given. A definition that a kept version already has
        makes that version current.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [sql, columns]
              additionalProperties: false
              properties:
                sql: {$ref: "#/components/schemas/ViewSql"}
                columns: {type: array, minItems: 1, items: {$ref: "#/components/schemas/NewColumn"}}
                default_catalog: {$ref: "#/components/schemas/DefaultCatalog"}
                default_namespace: {$ref: "#/components/schemas/DefaultNamespace"}
                summary: {$ref: "#/components/schemas/ViewSummary"}
                comment: {$ref: "#/components/schemas/Comment"}
                properties: {$ref: "#/components/schemas/PropertyChanges"}
                drop_dialects: {$ref: "#/components/schemas/DropDialects"}
                if_view_version: {$ref: "#/components/schemas/IfViewVersion"}
      responses:
        "200": {$ref: "#/components/responses/View"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: dropView
      x-needs: [alter]
      summary: Drop a view for good, with its versions and grants. Needs `alter`.
      parameters: [{$ref: "#/components/parameters/key"}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/views/{view}/update:
    parameters: [{$ref: "#/components/parameters/view"}]
    post:
      operationId: updateView
      x-needs: [alter]
      summary: Change a view's comment or properties, or go back to a kept version. Needs `alter`.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                view_version: {$ref: "#/components/schemas/ViewVersion", description: The one to make current.}
                comment: {$ref: "#/components/schemas/Comment"}
                properties: {$ref: "#/components/schemas/PropertyChanges"}
                drop_dialects: {$ref: "#/components/schemas/DropDialects"}
                if_view_version: {$ref: "#/components/schemas/IfViewVersion"}
      responses:
        "200": {$ref: "#/components/responses/View"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/views/{view}/history:
    parameters: [{$ref: "#/components/parameters/view"}]
    get:
      operationId: getViewHistory
      x-needs: [select]
      summary: List a view's kept versions, and when each became current. Needs `select`.
      responses:
        "200":
          description: Both lists have the newest first.
          content:
            application/json:
              schema:
                type: object
                required: [versions, log]
                properties:
                  versions:
                    type: array
                    items:
                      type: object
                      required: [view_version, columns, sql, default_namespace, summary, author, created_at]
                      properties:
                        view_version: {$ref: "#/components/schemas/ViewVersion"}
                        columns: {type: array, items: {$ref: "#/components/schemas/Column"}}
                        sql: {$ref: "#/components/schemas/ViewSql"}
                        default_catalog: {$ref: "#/components/schemas/DefaultCatalog"}
                        default_namespace: {$ref: "#/components/schemas/DefaultNamespace"}
                        summary: {$ref: "#/components/schemas/ViewSummary"}
                        author: {$ref: "#/components/schemas/Name"}
                        created_at: {$ref: "#/components/schemas/Time"}
                  log:
                    type: array
                    items:
                      type: object
                      required: [view_version, author, changed_at]
                      properties:
                        view_version: {$ref: "#/components/schemas/ViewVersion"}
                        author: {$ref: "#/components/schemas/Name"}
                        changed_at: {$ref: "#/components/schemas/Time"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/views/{view}/rename:
    parameters: [{$ref: "#/components/parameters/view"}]
    post:
      operationId: renameView
      x-needs: [alter, create]
      summary: Rename a view, with its versions and grants.
      description: >
        Needs `alter` on the view and `create` on the namespace. A move to another namespace needs
        `admin` on the view, since that namespace's grants then apply to it.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody: {$ref: "#/components/requestBodies/Rename"}
      responses:
        "200": {$ref: "#/components/responses/View"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/uploads:
    parameters: [{$ref: "#/components/parameters/table"}]
    post:
      operationId: createUploads
      x-needs: [append]
      summary: Get write-once URLs to PUT files to. Needs `append`.
      description: >-
        An upload can be committed for a day, by this principal, to this table. PUT it without a
        `Content-Encoding`: a bucket would pass that on to readers, so a commit refuses the file.
      parameters: [{$ref: "#/components/parameters/for_new_table"}, {$ref: "#/components/parameters/key"}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                count: {type: integer, minimum: 1, maximum: 10000, default: 1}
                parts:
                  type: integer
                  minimum: 1
                  maximum: 10000
                  description: >
                    Each file comes in exactly this many parts, which the commit joins in order.
                    `count` times `parts` is at most 10,000.
      responses:
        "200": {$ref: "#/components/responses/Uploads"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/uploads/sign:
    parameters: [{$ref: "#/components/parameters/table"}]
    post:
      operationId: signUploads
      x-needs: [append]
      summary: Get fresh URLs for uploads that are not finished. Needs `append`.
      parameters: [{$ref: "#/components/parameters/for_new_table"}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/UploadIds"}
      responses:
        "200": {$ref: "#/components/responses/Uploads"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/uploads/read:
    parameters: [{$ref: "#/components/parameters/table"}]
    post:
      operationId: readUploads
      x-needs: [select, append]
      summary: Get URLs of up to 100 of the caller's uploads that are not committed. Needs `select` and `append`.
      description: This is how a transaction reads what it has written. Any parts are joined first.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/UploadIds"}
      responses:
        "200":
          description: URLs like those of a plan, in the same order.
          content:
            application/json:
              schema:
                type: object
                required: [files, expires_at]
                properties:
                  files:
                    type: array
                    items:
                      type: object
                      required: [url, size]
                      properties:
                        url: {type: string}
                        size: {type: integer}
                  expires_at: {$ref: "#/components/schemas/Time"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/uploads/convert:
    parameters: [{$ref: "#/components/parameters/table"}]
    post:
      operationId: convertUploads
      x-needs: [append]
      summary: Turn uploads of CSV, JSON or Arrow into Parquet uploads. Needs `append`.
      description: >
        Nothing is committed: give the new uploads to an append, an upsert or an overwrite. A source
        may be gzipped, which its first bytes show.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [sources, format]
              additionalProperties: false
              properties:
                sources: {type: array, maxItems: 10000, items: {$ref: "#/components/schemas/Source"}}
                later_values:
                  type: [object, "null"]
                  additionalProperties: {type: array, items: {type: [string, "null"]}}
                  description: >
                    For each column of `values`, those that later calls will bring. A new column gets
                    a type that suits them too.
                format: {$ref: "#/components/schemas/Format"}
                encoding: {$ref: "#/components/schemas/Encoding"}
                options: {$ref: "#/components/schemas/FormatOptions"}
                create: {type: boolean, default: false, description: "If there is no such table, infer its columns."}
                evolve: {$ref: "#/components/schemas/Evolve"}
                dry_run: {$ref: "#/components/schemas/DryRun"}
                rejects: {$ref: "#/components/schemas/Rejects"}
      responses:
        "200":
          description: The sources were read to their ends.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Conversion"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/imports/objects:
    get:
      operationId: listImportable
      x-needs: []
      summary: List the objects in a folder of a bucket. Needs a role that `--import-from` names for it.
      description: >
        Objects at any depth are listed, in the order of their locations, up to 1,000 a page. A folder
        that is not allowed is `forbidden`, whether or not it exists. By default none is allowed.
      parameters:
        - {name: folder, in: query, required: true, schema: {type: string, examples: ["s3://lake/landing/flights/"]}}
        - {name: cursor, in: query, schema: {type: string}, description: The `next` of the page before.}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [objects, next]
                properties:
                  objects:
                    type: array
                    items:
                      type: object
                      required: [location, size, etag, modified_at]
                      properties:
                        location: {type: string}
                        size: {type: integer}
                        etag: {type: string}
                        modified_at: {$ref: "#/components/schemas/Time"}
                  next: {type: [string, "null"]}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/uploads/copy:
    parameters: [{$ref: "#/components/parameters/table"}]
    post:
      operationId: copyUploads
      x-needs: [append]
      summary: Have the store copy up to 100 of its objects into uploads. Needs `append`, and a role that `--import-from` names for them.
      description: An object that is gone is `not_found`, and one that no longer has its `etag` is `file_gone`. The objects are only read.
      parameters: [{$ref: "#/components/parameters/for_new_table"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [objects]
              properties:
                objects:
                  type: array
                  minItems: 1
                  maxItems: 100
                  items:
                    type: object
                    additionalProperties: false
                    required: [location, etag]
                    properties:
                      location: {type: string, description: "`s3://bucket/key`, with the key as it is and not escaped."}
                      etag: {type: string}
                columns:
                  type: [array, "null"]
                  maxItems: 64
                  items: {type: string}
                  description: Names of columns to look for in each object, which must then be Parquet.
      responses:
        "200":
          description: An upload for each object, in the same order.
          content:
            application/json:
              schema:
                type: object
                required: [uploads]
                properties:
                  uploads:
                    type: array
                    items:
                      type: object
                      required: [id, lacks_columns]
                      properties:
                        id: {type: string}
                        lacks_columns: {type: boolean, description: The file does not have all of `columns`.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/append:
    parameters: [{$ref: "#/components/parameters/table"}]
    post:
      operationId: append
      x-needs: [append]
      summary: Append Parquet, CSV, JSON rows, an Arrow stream or uploads, as one commit. Needs `append`.
      description: >
        CSV, TSV and Arrow need their `Content-Type`, or `format`. Otherwise the body's first bytes
        tell Parquet from JSON. Several JSON objects in a row are NDJSON. A single object is a row,
        unless it has `rows` or `uploads` and is not sent as NDJSON. Any body may be sent with
        `Content-Encoding: gzip`.
        On a table with a key each row is an upsert, and the call needs `delete` too.
      parameters:
        - name: create
          in: query
          schema: {type: boolean, default: false}
          description: >
            If there is no such table, make it from the columns of the body or of the first upload,
            in the same transaction. Needs `create` and `append` on the namespace.
        - {name: evolve, in: query, schema: {$ref: "#/components/schemas/Evolve"}}
        - {name: dry_run, in: query, schema: {$ref: "#/components/schemas/DryRun"}}
        - {name: rejects, in: query, schema: {$ref: "#/components/schemas/Rejects"}}
        - {name: format, in: query, schema: {$ref: "#/components/schemas/Format"}}
        - {name: encoding, in: query, schema: {$ref: "#/components/schemas/Encoding"}}
        - {name: delimiter, in: query, schema: {$ref: "#/components/schemas/FormatOptions/properties/delimiter"}}
        - {name: quote, in: query, schema: {$ref: "#/components/schemas/FormatOptions/properties/quote"}}
        - {name: escape, in: query, schema: {$ref: "#/components/schemas/FormatOptions/properties/escape"}}
        - {name: header, in: query, schema: {$ref: "#/components/schemas/FormatOptions/properties/header"}}
        - {name: skip, in: query, schema: {$ref: "#/components/schemas/FormatOptions/properties/skip"}}
        - {name: columns, in: query, schema: {type: string}}
        - {name: types, in: query, schema: {type: string}}
        - {name: "null", in: query, schema: {$ref: "#/components/schemas/FormatOptions/properties/null"}}
        - {name: decimal, in: query, schema: {$ref: "#/components/schemas/FormatOptions/properties/decimal"}}
        - {name: date_order, in: query, schema: {$ref: "#/components/schemas/FormatOptions/properties/date_order"}}
        - {name: earliest_year, in: query, schema: {$ref: "#/components/schemas/FormatOptions/properties/earliest_year"}}
        - {name: trim, in: query, schema: {$ref: "#/components/schemas/FormatOptions/properties/trim"}}
        - {name: pad, in: query, schema: {$ref: "#/components/schemas/FormatOptions/properties/pad"}}
        - {name: epoch_unit, in: query, schema: {$ref: "#/components/schemas/EpochUnit"}}
        - {name: json_strings, in: query, schema: {$ref: "#/components/schemas/JsonStrings"}}
        - {name: message, in: query, schema: {type: string}}
        - {name: labels, in: query, schema: {type: string}, description: A JSON object.}
        - {name: schema_version, in: query, schema: {type: integer}}
        - {name: stream, in: query, schema: {type: string}, description: "Its id, with `from` and `to`."}
        - {name: from, in: query, schema: {type: integer}}
        - {name: to, in: query, schema: {type: integer}}
        - {$ref: "#/components/parameters/key"}
      requestBody:
        required: true
        content:
          application/vnd.apache.parquet: {}
          application/vnd.apache.arrow.stream: {}
          text/csv: {}
          text/tab-separated-values: {}
          application/x-ndjson: {}
          application/json:
            schema:
              anyOf:
                - type: object
                  additionalProperties: false
                  properties:
                    uploads: {$ref: "#/components/schemas/Uploads"}
                    rows: {$ref: "#/components/schemas/Rows"}
                    stream: {$ref: "#/components/schemas/Stream"}
                    schema_version: {$ref: "#/components/schemas/WrittenIn"}
                    unique: {$ref: "#/components/schemas/Unique"}
                    evolve: {$ref: "#/components/schemas/Evolve"}
                    epoch_unit: {$ref: "#/components/schemas/EpochUnit"}
                    json_strings: {$ref: "#/components/schemas/JsonStrings"}
                    message: {$ref: "#/components/schemas/Message"}
                    labels: {$ref: "#/components/schemas/Labels"}
                - {$ref: "#/components/schemas/Rows"}
                - {$ref: "#/components/schemas/Row"}
      responses:
        "200":
          description: The commit is durable. With `dry_run` there is none, and the reply is a conversion's.
          content:
            application/json:
              schema:
                anyOf:
                  - type: object
                    required: [version, rows]
                    properties:
                      version: {$ref: "#/components/schemas/Version"}
                      rows: {type: integer}
                      rejected: {$ref: "#/components/schemas/Rejected"}
                      rejects_url: {$ref: "#/components/schemas/RejectsUrl"}
                  - {$ref: "#/components/schemas/Conversion"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/debezium:
    parameters: [{$ref: "#/components/parameters/table"}]
    post:
      operationId: applyDebezium
      x-needs: [select, append, delete]
      summary: Apply Debezium's change events to a table with a key, as one commit. Needs what `upsert` does.
      description: >
        The body is one event, an array of them, or NDJSON. Each event may be wrapped in `schema`
        and `payload`.
      parameters:
        - name: encodings
          in: query
          schema: {type: string, examples: ['{"at":"micros"}']}
          description: >
            A JSON object. For columns whose events do not say how they are spelled: `millis`,
            `micros`, `nanos`, `base64`, `hex` or `text`.
        - name: placeholder
          in: query
          schema: {type: string, default: __debezium_unavailable_value}
          description: The connector's `unavailable.value.placeholder`.
        - name: sequence
          in: query
          schema: {type: string, examples: [ts_ns]}
          description: The member of `source` that fills the table's sequence, if the rows lack it. By default the position in the log.
        - {name: message, in: query, schema: {type: string}}
        - {name: labels, in: query, schema: {type: string}, description: A JSON object.}
        - {name: stream, in: query, schema: {type: string}, description: "Its id, with `from` and `to`."}
        - {name: from, in: query, schema: {type: integer}}
        - {name: to, in: query, schema: {type: integer}}
        - {$ref: "#/components/parameters/key"}
      requestBody:
        required: true
        content:
          application/x-ndjson: {}
          application/json:
            schema:
              oneOf:
                - {$ref: "#/components/schemas/DebeziumEvent"}
                - {type: array, items: {$ref: "#/components/schemas/DebeziumEvent"}}
      responses:
        "200":
          description: The commit is durable. A change that a later one in the body undoes is not counted.
          content:
            application/json:
              schema:
                type: object
                required: [version, rows_added, rows_deleted]
                properties:
                  version: {$ref: "#/components/schemas/Version"}
                  rows_added: {type: integer}
                  rows_deleted: {type: integer, description: Replaced or deleted.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/commit:
    post:
      operationId: commit
      x-needs: [append] # for an append; each operation says what it needs
      summary: Change up to 100 tables atomically, under one version.
      description: >
        Operations run in order, and each sees what the earlier ones did. Appends never conflict.
        Nor do upserts and deletes by a table's key, though they wait for a lock that is held.
        A commit that does more waits for any lock on its tables, and is redone by the server if
        another such commit came first.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [operations]
              additionalProperties: false
              properties:
                operations: {type: array, minItems: 1, maxItems: 10000, items: {$ref: "#/components/schemas/Operation"}}
                require: {type: array, items: {$ref: "#/components/schemas/Requirement"}}
                message: {$ref: "#/components/schemas/Message"}
                labels: {$ref: "#/components/schemas/Labels"}
                lock:
                  type: string
                  description: >
                    The id of a lock that must still be held. It must be on every table that the
                    commit does more than append to.
                unlock: {type: boolean, default: false, description: Release it if the commit succeeds.}
                wait: {$ref: "#/components/schemas/Wait"}
      responses:
        "200": {$ref: "#/components/responses/Commit"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/streams/{stream}:
    parameters:
      - {$ref: "#/components/parameters/table"}
      - {name: stream, in: path, required: true, schema: {type: string}}
    get:
      operationId: getStream
      x-needs: [append]
      summary: Where one of the caller's streams stands. Needs `append`.
      responses:
        "200":
          description: Both numbers are null for a stream that has not been written.
          content:
            application/json:
              schema:
                type: object
                required: [id, position, version]
                properties:
                  id: {type: string}
                  position: {type: [integer, "null"], description: The next append's `from`.}
                  version: {type: [integer, "null"], description: The commit that moved it there.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/locks:
    post:
      operationId: lock
      x-needs: [delete|alter]
      summary: Lock tables against all changes but appends. Needs `delete` or `alter` on each.
      description: >
        Requests are granted in the order that they came, each for all of its tables at once.
        Repeated under its key, a request gets the same lock for as long as that lasts.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [tables]
              additionalProperties: false
              properties:
                tables: {type: array, minItems: 1, maxItems: 100, items: {$ref: "#/components/schemas/TableName"}}
                ttl: {$ref: "#/components/schemas/Ttl"}
                wait: {$ref: "#/components/schemas/Wait"}
      responses:
        "201": {$ref: "#/components/responses/Lock"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/locks/{lock}:
    parameters: [{$ref: "#/components/parameters/lock"}]
    delete:
      operationId: unlock
      x-needs: []
      summary: Release one of the caller's locks.
      parameters: [{$ref: "#/components/parameters/key"}]
      responses:
        "200": {$ref: "#/components/responses/Released"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/locks/{lock}/renew:
    parameters: [{$ref: "#/components/parameters/lock"}]
    post:
      operationId: renewLock
      x-needs: []
      summary: Keep a lock for its `ttl`, or for a new one, from now.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                ttl: {$ref: "#/components/schemas/Ttl"}
      responses:
        "200": {$ref: "#/components/responses/Lock"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/locks:
    parameters: [{$ref: "#/components/parameters/table"}]
    get:
      operationId: listLocks
      x-needs: [admin]
      summary: Who holds the table's lock, and who waits, in order. Needs `admin`.
      responses:
        "200":
          description: The holder and the queue.
          content:
            application/json:
              schema:
                type: object
                required: [locks]
                properties:
                  locks:
                    type: array
                    items:
                      type: object
                      required: [principal, state]
                      properties:
                        principal: {type: string}
                        state: {enum: [held, waiting]}
                        expires_at: {$ref: "#/components/schemas/Time"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: breakLock
      x-needs: [admin]
      summary: End the lock on the table, whoever holds it. Needs `admin`.
      parameters: [{$ref: "#/components/parameters/key"}]
      responses:
        "200": {$ref: "#/components/responses/Released"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/requests:
    get:
      operationId: listRequests
      x-needs: [admin]
      summary: What is running and queued. Needs `admin` on the catalog.
      responses:
        "200":
          description: >
            This daemon's requests, oldest first, and then those of other daemons that were a second
            old when those last reported, which they do every second.
          content:
            application/json:
              schema:
                type: object
                required: [requests]
                properties:
                  requests:
                    type: array
                    items:
                      type: object
                      required: [id, state, client, started_at, seconds, cancelled]
                      properties:
                        id: {type: string}
                        state:
                          enum: [queued, running, receiving, waiting_for_memory, waiting_for_worker,
                                 waiting_for_lock, waiting_for_change, committing, replying]
                        action: {type: string, description: The call's `operationId`.}
                        principal: {type: string}
                        table: {type: string, description: "Of a commit, its first."}
                        client: {type: string, description: Its address.}
                        started_at: {$ref: "#/components/schemas/Time"}
                        seconds: {type: integer}
                        cancelled: {type: boolean, description: It has been told to stop.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/requests/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    delete:
      operationId: cancelRequest
      x-needs: [admin]
      summary: Stop a request, on whichever daemon it runs. Needs `admin` on the catalog.
      parameters: [{$ref: "#/components/parameters/key"}]
      responses:
        "200":
          description: The request fails with `cancelled`, unless it has got as far as its commit.
          content:
            application/json:
              schema:
                type: object
                required: [cancelled]
                properties:
                  cancelled: {type: boolean, description: False if no such request is under way.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/maintenance:
    parameters: [{$ref: "#/components/parameters/table"}]
    get:
      operationId: getMaintenance
      x-needs: [alter]
      summary: Where the table's compaction and expiry stand. Needs `alter`.
      responses:
        "200": {$ref: "#/components/responses/Maintenance"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/maintenance/pause:
    parameters: [{$ref: "#/components/parameters/table"}]
    post:
      operationId: pauseMaintenance
      x-needs: [alter]
      summary: Start no more compaction, expiry or scrubbing of the table. Needs `alter`.
      parameters: [{$ref: "#/components/parameters/key"}]
      responses:
        "200": {$ref: "#/components/responses/Maintenance"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/maintenance/resume:
    parameters: [{$ref: "#/components/parameters/table"}]
    post:
      operationId: resumeMaintenance
      x-needs: [alter]
      summary: Undo a pause. Needs `alter`.
      parameters: [{$ref: "#/components/parameters/key"}]
      responses:
        "200": {$ref: "#/components/responses/Maintenance"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/maintenance/run:
    parameters: [{$ref: "#/components/parameters/table"}]
    post:
      operationId: runMaintenance
      x-needs: [alter]
      summary: Start now, and also merge every small file and apply every delete. Needs `alter`.
      parameters: [{$ref: "#/components/parameters/key"}]
      responses:
        "200": {$ref: "#/components/responses/Maintenance"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/erasures:
    parameters: [{$ref: "#/components/parameters/table"}]
    get:
      operationId: listErasures
      x-needs: [select, alter]
      summary: >
        How far each `erase` and purge has come under this name, dropped tables included, newest
        first. Needs what `erase` does, but for `delete`.
      parameters: [{$ref: "#/components/parameters/page_size"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200":
          description: A page of erasures.
          content:
            application/json:
              schema:
                type: object
                required: [erasures, next]
                properties:
                  erasures: {type: array, items: {$ref: "#/components/schemas/Erasure"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/erasures:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    post:
      operationId: eraseSubject
      x-needs: [select, delete, alter]
      summary: Erase the matching rows from every table that has the filter's columns, dropped ones too.
      description: >
        The privileges are needed on the namespace. Each table gets a commit of its own. Repeated
        under its key, the call goes on with the tables that are `pending`, and gives the same
        erasure as it stands. It is refused if the filter fits no table.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [filter]
              additionalProperties: false
              properties:
                filter: {$ref: "#/components/schemas/AnyFilter"}
                except: {type: array, items: {$ref: "#/components/schemas/TableName"}, description: Tables to skip.}
                dry_run: {type: boolean, description: "Only say what would become of each table."}
                wait: {$ref: "#/components/schemas/Wait"}
      responses:
        "200": {$ref: "#/components/responses/SubjectErasure"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listSubjectErasures
      x-needs: [select, alter]
      summary: List a namespace's erasures, newest first and without their `tables`.
      parameters: [{$ref: "#/components/parameters/page_size"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200":
          description: A page of erasures.
          content:
            application/json:
              schema:
                type: object
                required: [erasures, next]
                properties:
                  erasures: {type: array, items: {$ref: "#/components/schemas/SubjectErasure"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/erasures/{id}:
    parameters:
      - {$ref: "#/components/parameters/namespace"}
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: getSubjectErasure
      x-needs: [select, alter]
      summary: How far an erasure has come in each table, and when its last byte went.
      responses:
        "200": {$ref: "#/components/responses/SubjectErasure"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/version:
    get:
      operationId: getVersion
      x-needs: []
      summary: The highest committed version, at which any number of tables can be planned.
      responses:
        "200": {$ref: "#/components/responses/Version"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/history:
    parameters: [{$ref: "#/components/parameters/table"}]
    get:
      operationId: getHistory
      x-needs: [select]
      summary: List a table's commits, newest first. Needs `select`.
      description: A reader under row policies can filter only by `operation`.
      parameters:
        - {name: operation, in: query, schema: {type: string}, description: Those that did this.}
        - {name: author, in: query, schema: {type: string}}
        - {name: message, in: query, schema: {type: string}, description: Those whose message holds this.}
        - {name: label, in: query, schema: {type: string}, description: "`name`, or `name=value`."}
        - {$ref: "#/components/parameters/page_size"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: A page of commits. A reader under row policies gets only the required fields.
          content:
            application/json:
              schema:
                type: object
                required: [commits, next]
                properties:
                  commits:
                    type: array
                    items:
                      type: object
                      required: [version, committed_at, operation]
                      properties:
                        version: {$ref: "#/components/schemas/Version"}
                        committed_at: {$ref: "#/components/schemas/Time"}
                        operation:
                          type: string
                          description: What it did to this table, with commas between.
                          examples: [create, append, "delete,add_column"]
                        author: {type: string, description: A compaction has none.}
                        files: {type: integer, description: Files added.}
                        rows: {type: integer, description: Rows added.}
                        rows_deleted: {type: integer}
                        message: {$ref: "#/components/schemas/Message"}
                        labels: {$ref: "#/components/schemas/Labels"}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/tags:
    parameters: [{$ref: "#/components/parameters/table"}]
    get:
      operationId: listTags
      x-needs: [select]
      summary: List a table's tags, by name. Needs `select`.
      parameters: [{$ref: "#/components/parameters/page_size"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200":
          description: A page of tags.
          content:
            application/json:
              schema:
                type: object
                required: [tags, next]
                properties:
                  tags:
                    type: array
                    items:
                      type: object
                      required: [name, version, created_at]
                      properties:
                        name: {$ref: "#/components/schemas/Name"}
                        version: {$ref: "#/components/schemas/Version"}
                        created_at: {$ref: "#/components/schemas/Time"}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/plan:
    parameters: [{$ref: "#/components/parameters/table"}]
    post:
      operationId: plan
      x-needs: [select]
      x-previews: true
      summary: Get URLs of the files that hold the matching rows. Needs `select`.
      description: >
        The files hold every matching row that the caller may see, and no row that it may not.
        They may hold rows that do not match, so the client applies the filter too. Read each by
        column name, with NULL for a column that it lacks.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                version: {$ref: "#/components/schemas/Version"}
                as_of: {$ref: "#/components/schemas/AsOf"}
                tag: {type: string, description: A tag in place of `version`.}
                filter: {$ref: "#/components/schemas/AnyFilter"}
                columns: {$ref: "#/components/schemas/PlanColumns"}
                narrow: {$ref: "#/components/schemas/Narrow"}
                accept: {$ref: "#/components/schemas/Accept"}
                codecs: {$ref: "#/components/schemas/Codecs"}
                encodings: {$ref: "#/components/schemas/Encodings"}
                page_size: {$ref: "#/components/schemas/PlanPageSize"}
                cursor: {$ref: "#/components/schemas/PlanCursor"}
      responses:
        "200": {$ref: "#/components/responses/Plan"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/changes:
    parameters: [{$ref: "#/components/parameters/table"}]
    post:
      operationId: changes
      x-needs: [select]
      x-previews: true
      summary: Get URLs of the rows that commits inserted and deleted. Needs `select`.
      description: >
        A plan whose files each have a `change`. Applied in order to the rows of `from`, they give
        the rows of the reply's `version`, in that version's columns.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: A first page needs `from`.
              additionalProperties: false
              properties:
                from: {$ref: "#/components/schemas/Version", description: "The last that the reader has, or 0."}
                to: {$ref: "#/components/schemas/Version", description: By default the table's last.}
                wait:
                  type: integer
                  minimum: 0
                  maximum: 100
                  description: In place of `to`, seconds to wait for the table to have a version above `from`.
                updates:
                  type: boolean
                  default: false
                  description: >
                    Where a commit replaced a key's row, give the old row as `update_before` and the
                    new one as `update_after`, and not as a `delete` and an `insert`.
                filter: {$ref: "#/components/schemas/AnyFilter"}
                columns: {$ref: "#/components/schemas/PlanColumns"}
                narrow: {$ref: "#/components/schemas/Narrow"}
                accept: {$ref: "#/components/schemas/Accept"}
                codecs: {$ref: "#/components/schemas/Codecs"}
                encodings: {$ref: "#/components/schemas/Encodings"}
                page_size: {$ref: "#/components/schemas/PlanPageSize"}
                cursor: {$ref: "#/components/schemas/PlanCursor"}
      responses:
        "200": {$ref: "#/components/responses/Plan"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/diff:
    parameters: [{$ref: "#/components/parameters/table"}]
    post:
      operationId: diffTable
      x-needs: [select]
      x-previews: true
      summary: Get URLs of the rows that a branch has deleted and added, net. Needs `select`.
      description: >
        The reply is as that of `changes`. The deletes come first, and each file's `commits` has only
        the reply's `version`.
      parameters: [{name: Tarn-Branch, in: header, required: true, schema: {type: string}}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                to: {$ref: "#/components/schemas/Version", description: By default the table's last.}
                filter: {$ref: "#/components/schemas/AnyFilter"}
                columns: {$ref: "#/components/schemas/PlanColumns"}
                narrow: {$ref: "#/components/schemas/Narrow"}
                accept: {$ref: "#/components/schemas/Accept"}
                codecs: {$ref: "#/components/schemas/Codecs"}
                encodings: {$ref: "#/components/schemas/Encodings"}
                page_size: {$ref: "#/components/schemas/PlanPageSize"}
                cursor: {$ref: "#/components/schemas/PlanCursor"}
      responses:
        "200": {$ref: "#/components/responses/Plan"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/rows:
    parameters: [{$ref: "#/components/parameters/table"}]
    get:
      operationId: getRows
      x-needs: [select]
      x-previews: true
      summary: Get exactly the matching rows. A large result is streamed, and a failure then breaks the connection. Needs `select`.
      parameters:
        - {name: filter, in: query, schema: {type: string}}
        - {name: columns, in: query, schema: {type: string}, description: "Names with commas between, or a JSON array."}
        - {name: limit, in: query, schema: {type: integer, minimum: 0}}
        - {name: version, in: query, schema: {$ref: "#/components/schemas/Version"}}
        - {name: as_of, in: query, schema: {$ref: "#/components/schemas/AsOf"}}
        - {name: tag, in: query, schema: {type: string}}
        - {name: format, in: query, schema: {enum: [parquet, ndjson]}, description: "By default Parquet, unless `Accept` names NDJSON."}
      responses:
        "200":
          description: The rows.
          headers:
            Tarn-Version: {schema: {$ref: "#/components/schemas/Version"}}
          content: {application/vnd.apache.parquet: {}, application/x-ndjson: {}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/lookup:
    parameters: [{$ref: "#/components/parameters/table"}]
    post:
      operationId: lookup
      x-needs: [select]
      x-previews: true
      summary: Get the rows that have some keys, from a table with a key. Needs `select`.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [keys]
              additionalProperties: false
              properties:
                keys: {$ref: "#/components/schemas/Rows", maxItems: 1000, description: Each has just the key's columns.}
                columns: {type: array, items: {type: string}, description: By default all.}
      responses:
        "200":
          description: The rows, as of one version.
          content:
            application/json:
              schema:
                type: object
                required: [version, columns, rows]
                properties:
                  version: {$ref: "#/components/schemas/Version"}
                  columns: {type: array, items: {$ref: "#/components/schemas/Column"}}
                  rows:
                    type: array
                    description: In the keys' order. It is null where a key has no row that the caller may see.
                    items:
                      oneOf: [{$ref: "#/components/schemas/Row"}, {type: "null"}]
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/sign:
    parameters: [{$ref: "#/components/parameters/table"}]
    post:
      operationId: sign
      x-needs: [select]
      x-previews: true
      summary: Get fresh URLs for a plan's files, if the caller may still see them.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [files]
              additionalProperties: false
              properties:
                files: {type: array, items: {type: string}}
      responses:
        "200":
          description: URLs of the same bytes, in the same order.
          content:
            application/json:
              schema:
                type: object
                required: [files, expires_at]
                properties:
                  files:
                    type: array
                    items:
                      type: object
                      required: [id, url]
                      properties:
                        id: {type: string}
                        url: {type: string}
                  expires_at: {$ref: "#/components/schemas/Time"}
        default: {$ref: "#/components/responses/Problem"}

  /files/{token}:
    description: Where presigned URLs lead. Take them from replies; never build one.
    parameters: [{name: token, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getFile
      x-needs: []
      summary: Download a file. HEAD works too.
      security: []
      parameters: [{name: Range, in: header, schema: {type: string}, description: One range of bytes.}]
      responses:
        "200": {description: The file., content: {application/vnd.apache.parquet: {}}}
        "206": {description: The range., content: {application/vnd.apache.parquet: {}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: putFile
      x-needs: []
      summary: Write an upload, or one of its parts, once.
      security: []
      requestBody: {required: true, content: {application/octet-stream: {}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/principals:
    description: Every call on principals needs `admin` on the catalog.
    post:
      operationId: createPrincipal
      x-needs: [admin]
      summary: Create a principal, and get its token.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              additionalProperties: false
              properties:
                name: {$ref: "#/components/schemas/Name"}
                roles: {$ref: "#/components/schemas/Roles"}
                attributes: {$ref: "#/components/schemas/Attributes"}
      responses:
        "201": {$ref: "#/components/responses/Principal"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listPrincipals
      x-needs: [admin]
      summary: List the principals, by name.
      parameters: [{$ref: "#/components/parameters/page_size"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200":
          description: A page of principals.
          content:
            application/json:
              schema:
                type: object
                required: [principals, next]
                properties:
                  principals: {type: array, items: {$ref: "#/components/schemas/Principal"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/principals/{principal}:
    parameters: [{name: principal, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getPrincipal
      x-needs: [admin]
      summary: Describe a principal.
      responses:
        "200": {$ref: "#/components/responses/Principal"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: updatePrincipal
      x-needs: [admin]
      summary: Replace a principal's roles or attributes, disable it, or rebind an issuer's user.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                roles: {$ref: "#/components/schemas/Roles"}
                attributes: {$ref: "#/components/schemas/Attributes"}
                disabled: {type: boolean}
                subject: {$ref: "#/components/schemas/Name", description: "Gives the name of an issuer's user to this `sub`."}
      responses:
        "200": {$ref: "#/components/responses/Principal"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: dropPrincipal
      x-needs: [admin]
      summary: Drop a principal. Its tokens stop working.
      parameters: [{$ref: "#/components/parameters/key"}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/me:
    get:
      operationId: getCaller
      x-needs: []
      x-previews: true
      summary: Describe the caller.
      responses:
        "200": {$ref: "#/components/responses/Principal"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/principals/{principal}/tokens:
    description: A principal may list, rotate and revoke its own tokens without any privilege.
    parameters: [{name: principal, in: path, required: true, schema: {type: string}}]
    post:
      operationId: createToken
      x-needs: [admin]
      summary: Give a principal another token, of at most 100.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                name: {$ref: "#/components/schemas/Name"}
                ttl: {type: integer, minimum: 1, maximum: 316224000, description: Seconds. Without it the token lasts.}
      responses:
        "201": {$ref: "#/components/responses/Token"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listTokens
      x-needs: [admin]
      summary: List a principal's tokens that have not expired.
      responses:
        "200":
          description: The tokens, oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [tokens]
                properties:
                  tokens: {type: array, items: {$ref: "#/components/schemas/Token"}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/principals/{principal}/tokens/{id}:
    parameters:
      - {name: principal, in: path, required: true, schema: {type: string}}
      - {name: id, in: path, required: true, schema: {type: string}}
    delete:
      operationId: revokeToken
      x-needs: [admin]
      summary: End a token now.
      parameters: [{$ref: "#/components/parameters/key"}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/principals/{principal}/tokens/{id}/rotate:
    parameters:
      - {name: principal, in: path, required: true, schema: {type: string}}
      - {name: id, in: path, required: true, schema: {type: string}}
    post:
      operationId: rotateToken
      x-needs: [admin]
      summary: Replace a token, once, with one of the same name and length of life.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                grace: {type: integer, minimum: 0, maximum: 316224000, default: 0, description: Seconds that the old one still works.}
      responses:
        "201": {$ref: "#/components/responses/Token"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/signing-key/rotate:
    post:
      operationId: rotateKey
      x-needs: [admin]
      summary: Replace the key that seals URLs, ids and cursors.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                grace: {type: integer, minimum: 0, maximum: 86400, default: 86400, description: Seconds that the old ones still work.}
      responses:
        "200":
          description: The new key is in use two seconds from now.
          content:
            application/json:
              schema:
                type: object
                required: [signs_from, old_keys_end]
                properties:
                  signs_from: {$ref: "#/components/schemas/Time"}
                  old_keys_end: {$ref: "#/components/schemas/Time"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/audit:
    get:
      operationId: listAudit
      x-needs: [admin]
      summary: List what principals did and were denied, newest first.
      parameters:
        - {name: principal, in: query, schema: {type: string}}
        - {name: table, in: query, schema: {type: string}}
        - {$ref: "#/components/parameters/audited_column"}
        - {name: action, in: query, schema: {type: string}, description: An `operationId`.}
        - {name: denied, in: query, schema: {type: boolean}, description: Only denials.}
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}}
        - {$ref: "#/components/parameters/page_size"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: A page of events.
          content:
            application/json:
              schema:
                type: object
                required: [events, next]
                properties:
                  events: {type: array, items: {$ref: "#/components/schemas/AuditEvent"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/audit/follow:
    get:
      operationId: followAudit
      x-needs: [admin]
      summary: Stream the audit log, in the order in which it was written.
      description: >
        Each line is an `AuditEvent` with a rising `position`, or a checkpoint, which has only a
        `position`. Without `after` or `since`, the stream begins at the log's present end.
      parameters:
        - {name: principal, in: query, schema: {type: string}}
        - {name: table, in: query, schema: {type: string}}
        - {$ref: "#/components/parameters/audited_column"}
        - {name: action, in: query, schema: {type: string}, description: An `operationId`.}
        - {name: denied, in: query, schema: {type: boolean}, description: Only denials.}
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}}
        - {name: after, in: query, schema: {type: integer, minimum: 0}, description: "The last `position` received, or 0 for all that is kept."}
        - {name: wait, in: query, schema: {type: integer, minimum: 0}, description: "End once caught up and this many seconds have passed. By default the stream goes on."}
      responses:
        "200":
          description: Events and checkpoints, one a line.
          content:
            application/x-ndjson: {}
        default: {$ref: "#/components/responses/Problem"}

  /v1/roles:
    get:
      operationId: listRoles
      x-needs: [admin]
      summary: List the roles that have a definition, by name.
      parameters: [{$ref: "#/components/parameters/page_size"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200":
          description: A page of roles.
          content:
            application/json:
              schema:
                type: object
                required: [roles, next]
                properties:
                  roles: {type: array, items: {$ref: "#/components/schemas/RoleDefinition"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/roles/{role}:
    description: Every call on roles needs `admin` on the catalog.
    parameters: [{$ref: "#/components/parameters/role"}]
    put:
      operationId: putRole
      x-needs: [admin]
      summary: Say which roles a role contains. Whoever holds it holds those too.
      description: A cycle is refused, as is a chain of over 16 roles, or a role that contains over 1,000 in all.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [roles]
              additionalProperties: false
              properties:
                roles: {$ref: "#/components/schemas/Roles"}
      responses:
        "200": {$ref: "#/components/responses/RoleDefinition"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: getRole
      x-needs: [admin]
      summary: Describe a role that has a definition.
      responses:
        "200": {$ref: "#/components/responses/RoleDefinition"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: dropRole
      x-needs: [admin]
      summary: Drop a role's definition, so that it contains nothing. Whatever names the role still does.
      parameters: [{$ref: "#/components/parameters/key"}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/roles/{role}/members:
    parameters: [{$ref: "#/components/parameters/role"}]
    get:
      operationId: listMembers
      x-needs: [admin]
      summary: List the principals that hold a role, by name. It need have no definition.
      parameters: [{$ref: "#/components/parameters/page_size"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200":
          description: A page of members.
          content:
            application/json:
              schema:
                type: object
                required: [members, next]
                properties:
                  members:
                    type: array
                    items:
                      type: object
                      required: [name, through, disabled]
                      properties:
                        name: {$ref: "#/components/schemas/Name"}
                        through: {$ref: "#/components/schemas/RoleChain"}
                        disabled: {type: boolean}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/grants:
    post:
      operationId: grant
      x-needs: [admin]
      summary: Add to a role's privileges. Needs `admin` on what they are on.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody: {$ref: "#/components/requestBodies/Grant"}
      responses:
        "200": {$ref: "#/components/responses/Grant"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listGrants
      x-needs: [admin]
      summary: List grants. Needs `admin` on `on`, or without it on the catalog.
      parameters:
        - {name: "on", in: query, schema: {type: string}, description: Only those made on just this.}
        - {name: role, in: query, schema: {type: string}, description: Only this role's.}
        - {$ref: "#/components/parameters/page_size"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: A page of grants.
          content:
            application/json:
              schema:
                type: object
                required: [grants, next]
                properties:
                  grants: {type: array, items: {$ref: "#/components/schemas/Grant"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/grants/revoke:
    post:
      operationId: revoke
      x-needs: [admin]
      summary: Take privileges from a role. Needs `admin` on what they are on.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody: {$ref: "#/components/requestBodies/Grant"}
      responses:
        "200": {$ref: "#/components/responses/Grant"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/policies:
    description: Every call on policies needs `admin` on the table.
    parameters: [{$ref: "#/components/parameters/table"}]
    get:
      operationId: listPolicies
      x-needs: [admin]
      summary: List a table's row policies, by name.
      parameters: [{$ref: "#/components/parameters/page_size"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200": {$ref: "#/components/responses/Policies"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/policies/{policy}:
    parameters:
      - {$ref: "#/components/parameters/table"}
      - {$ref: "#/components/parameters/policy"}
    put:
      operationId: putPolicy
      x-needs: [admin]
      summary: Create or replace a row policy. This turns the table's row security on.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody: {$ref: "#/components/requestBodies/Policy"}
      responses:
        "200": {$ref: "#/components/responses/Policy"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: getPolicy
      x-needs: [admin]
      summary: Describe a row policy.
      responses:
        "200": {$ref: "#/components/responses/Policy"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: dropPolicy
      x-needs: [admin]
      summary: Drop a row policy. Row security stays on.
      parameters: [{$ref: "#/components/parameters/key"}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/policies:
    description: Every call on a namespace's policies needs `admin` on the namespace.
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listNamespacePolicies
      x-needs: [admin]
      summary: List a namespace's row policies, by name.
      parameters: [{$ref: "#/components/parameters/page_size"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200": {$ref: "#/components/responses/Policies"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/policies/{policy}:
    parameters: [{$ref: "#/components/parameters/namespace"}, {$ref: "#/components/parameters/policy"}]
    put:
      operationId: putNamespacePolicy
      x-needs: [admin]
      summary: Create or replace a policy on a namespace's present and later tables.
      description: >
        A permissive one turns the namespace's row security on. A row must pass the namespace's
        policies and, if its table has row security of its own, the table's too. A policy admits no
        row of a table that lacks a column which it tests.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody: {$ref: "#/components/requestBodies/Policy"}
      responses:
        "200": {$ref: "#/components/responses/Policy"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: getNamespacePolicy
      x-needs: [admin]
      summary: Describe a namespace's row policy.
      responses:
        "200": {$ref: "#/components/responses/Policy"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: dropNamespacePolicy
      x-needs: [admin]
      summary: Drop a namespace's row policy. Row security stays on.
      parameters: [{$ref: "#/components/parameters/key"}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/policies/{policy}/exempt/{name}:
    parameters:
      - {$ref: "#/components/parameters/namespace"}
      - {$ref: "#/components/parameters/policy"}
      - {name: name, in: path, required: true, schema: {type: string}, description: "A table's, without its namespace."}
    put:
      operationId: exemptTable
      x-needs: [admin]
      summary: Make a namespace's policy true of every row of one table.
      parameters: [{$ref: "#/components/parameters/key"}]
      responses:
        "200": {$ref: "#/components/responses/Policy"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: endExemption
      x-needs: [admin]
      summary: Have the policy test that table's rows again.
      parameters: [{$ref: "#/components/parameters/key"}]
      responses:
        "200": {$ref: "#/components/responses/Policy"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/row-security:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    delete:
      operationId: endRowSecurity
      x-needs: [admin]
      summary: Turn a namespace's row security off. Refused while it has a policy.
      parameters: [{$ref: "#/components/parameters/key"}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/masks:
    parameters: [{$ref: "#/components/parameters/table"}]
    get:
      operationId: listMasks
      x-needs: [admin]
      summary: List the masks on a table's columns.
      responses:
        "200":
          description: The masks.
          content:
            application/json:
              schema:
                type: object
                required: [masks]
                properties:
                  masks: {type: array, items: {$ref: "#/components/schemas/Mask"}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/masks/{column}:
    parameters:
      - {$ref: "#/components/parameters/table"}
      - {name: column, in: path, required: true, schema: {type: string}, description: "A name, or names with dots."}
    put:
      operationId: putMask
      x-needs: [admin]
      summary: Set a column's mask, or hide the column.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewMask"}
      responses:
        "200":
          description: The mask.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Mask"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: dropMask
      x-needs: [admin]
      summary: Take the mask off a column.
      parameters: [{$ref: "#/components/parameters/key"}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/classes/{column}:
    parameters:
      - {$ref: "#/components/parameters/table"}
      - {name: column, in: path, required: true, schema: {type: string}, description: "A name, or names with dots."}
    put:
      operationId: putClasses
      x-needs: [admin]
      summary: Set a column's classes.
      description: Removing a class that the namespace masks also needs `admin` on the namespace.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [classes]
              additionalProperties: false
              properties:
                classes: {$ref: "#/components/schemas/Classes"}
                replace:
                  type: boolean
                  default: false
                  description: >
                    Without this, a call that adds a class and leaves out one that the namespace
                    masks is refused as `already_exists`.
      responses:
        "200":
          description: The classes.
          content:
            application/json:
              schema:
                type: object
                required: [column, classes]
                properties:
                  column: {type: string}
                  classes: {$ref: "#/components/schemas/Classes"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/masks:
    parameters: [{$ref: "#/components/parameters/namespace"}]
    get:
      operationId: listClassMasks
      x-needs: [admin]
      summary: List a namespace's masks by class.
      responses:
        "200":
          description: The masks.
          content:
            application/json:
              schema:
                type: object
                required: [masks]
                properties:
                  masks: {type: array, items: {$ref: "#/components/schemas/ClassMask"}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/masks/{class}:
    parameters:
      - {$ref: "#/components/parameters/namespace"}
      - {name: class, in: path, required: true, schema: {type: string}}
    put:
      operationId: putClassMask
      x-needs: [admin]
      summary: Mask every column of a class, in the namespace's present and later tables.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewMask"}
      responses:
        "200":
          description: The mask.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ClassMask"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: dropClassMask
      x-needs: [admin]
      summary: Take the mask off a class.
      parameters: [{$ref: "#/components/parameters/key"}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/explain:
    parameters: [{$ref: "#/components/parameters/table"}]
    get:
      operationId: explain
      x-needs: [admin]
      summary: Say what a principal gets of a table, and by which rules. Needs `admin` on the table.
      description: The rules of the namespace or the catalog are spelled out only for an admin of that scope.
      parameters:
        - {name: principal, in: query, schema: {type: string}, description: By default the caller.}
      responses:
        "200":
          description: The principal's access.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Explanation"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tables/{table}/readers:
    parameters: [{$ref: "#/components/parameters/table"}]
    get:
      operationId: listReaders
      x-needs: [admin]
      summary: List the enabled principals that have `select` on a table, by name. Needs `admin` on the table.
      parameters:
        - {name: column, in: query, schema: {type: string}, description: "The column, or the path of the field, that `values` is about."}
        - {$ref: "#/components/parameters/page_size"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: A page of readers.
          content:
            application/json:
              schema:
                type: object
                required: [readers, next]
                properties:
                  readers:
                    type: array
                    items:
                      type: object
                      required: [name, rows, values]
                      properties:
                        name: {$ref: "#/components/schemas/Name"}
                        rows: {$ref: "#/components/schemas/RowExtent"}
                        values:
                          enum: [clear, masked, hidden]
                          description: Of the column, or else of the table. It is `masked` also if only a part is masked or hidden.
                        mask: {type: string, description: The kind of the mask that covers the whole column.}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/access:
    get:
      operationId: exportAccess
      x-needs: [admin]
      summary: Give all of the catalog's access rules as one sorted document. Needs `admin` on the catalog.
      responses:
        "200":
          description: The rules, as of one moment. It holds no token, and none of an issuer's users.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/AccessFile"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/access/diff:
    post:
      operationId: diffAccess
      x-needs: [admin]
      summary: Apply a document and roll it back, to show what it would do. Needs `admin` on the catalog.
      parameters: [{$ref: "#/components/parameters/prune"}]
      requestBody: {$ref: "#/components/requestBodies/AccessFile"}
      responses:
        "200":
          description: What would change, and who would gain and lose by it.
          content:
            application/json:
              schema:
                type: object
                required: [changes, kept, effects]
                properties:
                  changes: {type: array, items: {$ref: "#/components/schemas/AccessChange"}}
                  kept: {type: integer, description: How many entries only `prune` would remove.}
                  effects: {$ref: "#/components/schemas/AccessEffects"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/access/apply:
    post:
      operationId: applyAccess
      x-needs: [admin]
      summary: Make access what a document says, in one transaction. Needs `admin` on the catalog.
      parameters: [{$ref: "#/components/parameters/key"}, {$ref: "#/components/parameters/prune"}]
      requestBody: {$ref: "#/components/requestBodies/AccessFile"}
      responses:
        "200":
          description: What has changed.
          content:
            application/json:
              schema:
                type: object
                required: [changes, kept]
                properties:
                  changes: {type: array, items: {$ref: "#/components/schemas/AccessChange"}}
                  kept: {type: integer, description: How many entries only `prune` would remove.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/sharing-profile:
    get:
      operationId: getSharingProfile
      x-needs: []
      summary: A Delta Sharing profile file, with the token that this call came with.
      responses:
        "200":
          description: The file.
          content:
            application/json:
              schema:
                type: object
                required: [shareCredentialsVersion, endpoint, bearerToken]
                properties:
                  shareCredentialsVersion: {const: 1}
                  endpoint: {type: string}
                  bearerToken: {type: string}
                  expirationTime: {$ref: "#/components/schemas/Time"}
        default: {$ref: "#/components/responses/Problem"}

  # The Delta Sharing protocol defines the calls below, and their replies.
  /delta-sharing/shares:
    get:
      operationId: listShares
      x-needs: []
      summary: List the one share, `tarn`.
      parameters: [{$ref: "#/components/parameters/maxResults"}, {$ref: "#/components/parameters/pageToken"}]
      responses:
        "200": {$ref: "#/components/responses/SharedItems"}
        default: {$ref: "#/components/responses/SharingError"}

  /delta-sharing/shares/{share}:
    parameters: [{$ref: "#/components/parameters/share"}]
    get:
      operationId: getShare
      x-needs: []
      summary: Describe it.
      responses:
        "200": {$ref: "#/components/responses/Share"}
        default: {$ref: "#/components/responses/SharingError"}

  /delta-sharing/shares/{share}/schemas:
    parameters: [{$ref: "#/components/parameters/share"}]
    get:
      operationId: listSharedSchemas
      x-needs: []
      summary: List the namespaces.
      parameters: [{$ref: "#/components/parameters/maxResults"}, {$ref: "#/components/parameters/pageToken"}]
      responses:
        "200": {$ref: "#/components/responses/SharedItems"}
        default: {$ref: "#/components/responses/SharingError"}

  /delta-sharing/shares/{share}/schemas/{schema}/tables:
    parameters: [{$ref: "#/components/parameters/share"}, {$ref: "#/components/parameters/schema"}]
    get:
      operationId: listSharedTables
      x-needs: [any]
      summary: List a namespace's tables.
      parameters: [{$ref: "#/components/parameters/maxResults"}, {$ref: "#/components/parameters/pageToken"}]
      responses:
        "200": {$ref: "#/components/responses/SharedItems"}
        default: {$ref: "#/components/responses/SharingError"}

  /delta-sharing/shares/{share}/all-tables:
    parameters: [{$ref: "#/components/parameters/share"}]
    get:
      operationId: listAllSharedTables
      x-needs: []
      summary: List all tables.
      parameters: [{$ref: "#/components/parameters/maxResults"}, {$ref: "#/components/parameters/pageToken"}]
      responses:
        "200": {$ref: "#/components/responses/SharedItems"}
        default: {$ref: "#/components/responses/SharingError"}

  /delta-sharing/shares/{share}/schemas/{schema}/tables/{name}:
    parameters: [{$ref: "#/components/parameters/share"}, {$ref: "#/components/parameters/schema"}, {$ref: "#/components/parameters/name"}]
    get:
      operationId: getSharedTable
      x-needs: [select]
      summary: The older way to get a table's version, by HEAD.
      parameters:
        - {name: startingTimestamp, in: query, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/SharedVersion"}
        default: {$ref: "#/components/responses/SharingError"}

  /delta-sharing/shares/{share}/schemas/{schema}/tables/{name}/version:
    parameters: [{$ref: "#/components/parameters/share"}, {$ref: "#/components/parameters/schema"}, {$ref: "#/components/parameters/name"}]
    get:
      operationId: getSharedVersion
      x-needs: [select]
      summary: A table's version, or its first since a time.
      parameters:
        - {name: startingTimestamp, in: query, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/SharedVersion"}
        default: {$ref: "#/components/responses/SharingError"}

  /delta-sharing/shares/{share}/schemas/{schema}/tables/{name}/metadata:
    parameters: [{$ref: "#/components/parameters/share"}, {$ref: "#/components/parameters/schema"}, {$ref: "#/components/parameters/name"}]
    get:
      operationId: getSharedMetadata
      x-needs: [select]
      summary: A table's schema.
      parameters:
        - {name: version, in: query, schema: {type: integer}}
        - {name: timestamp, in: query, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/SharedLines"}
        default: {$ref: "#/components/responses/SharingError"}

  /delta-sharing/shares/{share}/schemas/{schema}/tables/{name}/query:
    parameters: [{$ref: "#/components/parameters/share"}, {$ref: "#/components/parameters/schema"}, {$ref: "#/components/parameters/name"}]
    post:
      operationId: querySharedTable
      x-needs: [select]
      summary: A plan or, with `startingVersion`, the changes.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: true
              properties:
                predicateHints: {type: array, items: {type: string}}
                jsonPredicateHints: {type: string}
                limitHint: {type: integer}
                version: {type: integer}
                timestamp: {type: string}
                startingVersion: {type: integer}
                endingVersion: {type: integer}
                includeRefreshToken: {type: boolean}
                refreshToken: {type: string}
      responses:
        "200": {$ref: "#/components/responses/SharedLines"}
        default: {$ref: "#/components/responses/SharingError"}

  /delta-sharing/shares/{share}/schemas/{schema}/tables/{name}/changes:
    parameters: [{$ref: "#/components/parameters/share"}, {$ref: "#/components/parameters/schema"}, {$ref: "#/components/parameters/name"}]
    get:
      operationId: getSharedChanges
      x-needs: [select]
      summary: The change feed.
      parameters:
        - {name: startingVersion, in: query, schema: {type: integer}}
        - {name: startingTimestamp, in: query, schema: {type: string}}
        - {name: endingVersion, in: query, schema: {type: integer}}
        - {name: endingTimestamp, in: query, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/SharedLines"}
        default: {$ref: "#/components/responses/SharingError"}

  /healthz:
    get:
      operationId: health
      x-needs: []
      summary: Whether the daemon is answering.
      security: []
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Problem"}

  /readyz:
    get:
      operationId: ready
      x-needs: []
      summary: Whether it can reach its database too, and is not stopping.
      security: []
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Problem"}

  /metrics:
    get:
      operationId: metrics
      x-needs: []
      summary: Metrics in Prometheus's text format.
      security: []
      responses:
        "200": {description: The metrics., content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Problem"}

  /openapi.yaml:
    get:
      operationId: openapi
      x-needs: []
      summary: This document.
      security: []
      responses:
        "200": {description: The document., content: {application/yaml: {}}}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}

  parameters:
    namespace: {name: namespace, in: path, required: true, schema: {$ref: "#/components/schemas/NamespaceName"}}
    branch: {name: branch, in: path, required: true, schema: {type: string}}
    table: {name: table, in: path, required: true, schema: {$ref: "#/components/schemas/TableName"}}
    view: {name: view, in: path, required: true, schema: {$ref: "#/components/schemas/ViewName"}}
    policy: {name: policy, in: path, required: true, schema: {type: string}}
    lock: {name: lock, in: path, required: true, schema: {type: string}}
    share: {name: share, in: path, required: true, schema: {type: string, examples: [tarn]}}
    schema: {name: schema, in: path, required: true, schema: {$ref: "#/components/schemas/NamespaceName"}}
    name: {name: name, in: path, required: true, schema: {type: string}}
    maxResults: {name: maxResults, in: query, schema: {type: integer, minimum: 0}}
    pageToken: {name: pageToken, in: query, schema: {type: string}}
    page_size: {name: page_size, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 1000}}
    cursor: {name: cursor, in: query, schema: {type: string}, description: The last page's `next`.}
    key:
      name: Idempotency-Key
      in: header
      schema: {type: string, minLength: 1, maxLength: 255}
      description: >
        A request that succeeded and is repeated under its key, within a day at least, gets the
        same reply and the header `Idempotent-Replayed: true`. A key belongs to one principal. With
        another method, path or body it is an error.
    for_new_table:
      name: create
      in: query
      schema: {type: boolean, default: false}
      description: >
        If there is no such table, the uploads are for the append that will make it. Needs `create`
        and `append` on the namespace.
    prune: {name: prune, in: query, schema: {type: boolean, default: false}, description: Also remove what the document lacks.}
    audited_column:
      name: column
      in: query
      schema: {type: string}
      description: Only reads of this column or field of `table`, whatever either was called then.
    role: {name: role, in: path, required: true, schema: {$ref: "#/components/schemas/Role"}}

  requestBodies:
    Rename:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [to]
            additionalProperties: false
            properties:
              to: {type: string, description: "The whole new name: for a view, `namespace.name`."}
    Grant:
      required: true
      description: Only a grant, and not a revocation, takes `expires_at` or `ttl`. A privilege that is held already ends at the later time.
      content:
        application/json:
          schema:
            type: object
            required: [role, "on", privileges]
            additionalProperties: false
            properties:
              role: {$ref: "#/components/schemas/Role"}
              "on": {type: string, description: "A table, a view, a namespace, or `*` for the catalog."}
              privileges: {$ref: "#/components/schemas/Privileges"}
              expires_at: {type: string, description: "When these privileges end, as in RFC 3339."}
              ttl: {type: integer, minimum: 1, maximum: 3155760000, description: "The same, in seconds from now."}
    Policy:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [using]
            additionalProperties: false
            properties:
              roles:
                $ref: "#/components/schemas/Roles"
                description: Those that it applies to. Leave it out for everyone.
              using:
                type: string
                description: The rows that can be read.
                examples:
                  - carrier = attr('carrier')
                  - carrier IN (SELECT carrier FROM air.who WHERE name = current_principal)
              check: {type: string, description: The rows that can be added. By default the same.}
              restrictive: {type: boolean, default: false}
    AccessFile:
      required: true
      content:
        application/json:
          schema: {$ref: "#/components/schemas/AccessFile"}

  responses:
    Problem:
      description: An error, as RFC 9457 has it. Unless its code is `commit_unknown`, nothing has changed.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    SharingError:
      description: An error, with a problem's `code` and `detail` under Delta Sharing's names.
      content:
        application/json:
          schema:
            type: object
            required: [errorCode, message]
            properties:
              errorCode: {type: string}
              message: {type: string}
    Share:
      description: The share.
      content:
        application/json:
          schema:
            type: object
            required: [share]
            properties:
              share: {type: object, properties: {name: {type: string}}}
    SharedItems:
      description: A page of those on which the caller has any grant.
      content:
        application/json:
          schema:
            type: object
            required: [items]
            properties:
              items: {type: array, items: {type: object, additionalProperties: {type: string}}}
              nextPageToken: {type: string}
    SharedVersion:
      description: Empty, with the header `Delta-Table-Version`.
      content: {text/plain: {}}
    SharedLines:
      description: The protocol, the metadata, and then any files.
      content: {application/x-ndjson: {}}
    Done:
      description: Done.
      content:
        application/json:
          schema: {type: object, properties: {}}
    Status:
      description: It is.
      content:
        application/json:
          schema:
            type: object
            required: [status]
            properties:
              status: {const: ok}
    Version:
      description: A version.
      content:
        application/json:
          schema:
            type: object
            required: [version]
            properties:
              version: {$ref: "#/components/schemas/Version"}
    Commit:
      description: The commit is durable.
      content:
        application/json:
          schema:
            type: object
            required: [version, results]
            properties:
              version: {$ref: "#/components/schemas/Version"}
              results:
                type: array
                description: One for each operation. An updated row is deleted and added.
                items:
                  type: object
                  required: [rows_added, rows_deleted]
                  properties:
                    rows_added: {type: integer}
                    rows_deleted: {type: integer}
                    dropped_tables:
                      type: array
                      description: Of an erase, for each table that was dropped under the name.
                      items:
                        type: object
                        required: [version]
                        properties:
                          version: {$ref: "#/components/schemas/Version", description: That dropped it.}
                          rows_deleted: {type: integer}
                          missed: {type: string, description: Why it was not erased.}
                    branch_tables:
                      type: array
                      description: Of an erase, for each table of the name that was made on a branch.
                      items:
                        type: object
                        required: [branch]
                        properties:
                          branch: {type: string}
                          rows_deleted: {type: integer}
                          missed: {type: string, description: Why it was not erased.}
    Namespace:
      description: The namespace.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Namespace"}
    Merge:
      description: What changed. There is no version for a dry run, or for a merge of nothing.
      content:
        application/json:
          schema:
            type: object
            required: [tables]
            properties:
              version: {$ref: "#/components/schemas/Version"}
              tables:
                type: array
                items:
                  type: object
                  required: [name, change]
                  properties:
                    name: {$ref: "#/components/schemas/TableName"}
                    change: {enum: [created, dropped, changed]}
                    rows_added: {type: integer, description: Absent without `select`; so is the next.}
                    rows_deleted: {type: integer}
    Branch:
      description: The branch.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Branch"}
    Table:
      description: The table.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Table"}
    View:
      description: The view.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/View"}
    Principal:
      description: The principal.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Principal"}
    Grant:
      description: All that the role now holds there.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Grant"}
    Policies:
      description: A page of policies.
      content:
        application/json:
          schema:
            type: object
            required: [policies, next]
            properties:
              policies: {type: array, items: {$ref: "#/components/schemas/Policy"}}
              next: {$ref: "#/components/schemas/Next"}
    Policy:
      description: The policy.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Policy"}
    Token:
      description: The new token.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Token"}
    Lock:
      description: The caller holds the lock.
      content:
        application/json:
          schema:
            type: object
            required: [id, expires_at]
            properties:
              id: {type: string}
              expires_at: {$ref: "#/components/schemas/Time"}
    Released:
      description: The lock is not held now.
      content:
        application/json:
          schema:
            type: object
            required: [released]
            properties:
              released: {type: boolean, description: False if it was not held before either.}
    Plan:
      description: The plan, or a page of it.
      content:
        application/json:
          schema:
            type: object
            required: [version, schema_version, columns, files, expires_at, next]
            properties:
              version: {$ref: "#/components/schemas/Version"}
              schema_version: {type: integer}
              columns: {type: array, items: {$ref: "#/components/schemas/Column"}}
              predicate: {$ref: "#/components/schemas/Predicate"}
              files: {type: array, items: {$ref: "#/components/schemas/PlannedFile"}}
              mappings:
                type: array
                items: {type: array, items: {$ref: "#/components/schemas/MappedField"}}
              expires_at: {$ref: "#/components/schemas/Time"}
              next: {$ref: "#/components/schemas/Next"}
    Maintenance:
      description: All but `paused` needs `select`, under no row policy or mask.
      content:
        application/json:
          schema:
            type: object
            required: [paused]
            properties:
              paused: {type: boolean}
              state:
                enum: [idle, queued, working, failing, paused]
                description: "`queued` waits for more commits, and `failing` to try again."
              files: {type: integer}
              backlog:
                type: object
                required: [new_files, inline_bytes, objects_to_delete]
                properties:
                  new_files: {type: integer, description: That compaction has yet to look at.}
                  inline_bytes: {type: integer}
                  objects_to_delete: {type: integer}
                  files_to_measure: {type: integer, description: That no filter rules out until they have been scanned.}
              may_delete: {type: boolean, description: Whether this database owns the store.}
              last_run: {type: [string, "null"], format: date-time}
              last_error:
                type: [object, "null"]
                required: [at, cause]
                properties:
                  at: {$ref: "#/components/schemas/Time"}
                  cause: {type: string}
              failed_deletes:
                type: [object, "null"]
                description: Objects that the store has failed to delete, and the latest such failure.
                required: [objects, at, cause, retry_at]
                properties:
                  objects: {type: integer}
                  at: {$ref: "#/components/schemas/Time"}
                  cause: {type: string}
                  retry_at: {$ref: "#/components/schemas/Time"}
              unreadable_files:
                type: array
                maxItems: 1000
                items:
                  type: object
                  required: [file, version, rows, cause, found_at]
                  properties:
                    file: {type: integer, description: What `remove_files` takes.}
                    version: {$ref: "#/components/schemas/Version", description: That added it.}
                    rows: {type: integer}
                    cause: {type: string}
                    found_at: {$ref: "#/components/schemas/Time"}
    Uploads:
      description: Each upload has a `url`, or else `parts`.
      content:
        application/json:
          schema:
            type: object
            required: [uploads]
            properties:
              uploads:
                type: array
                items:
                  type: object
                  required: [id, headers, expires_at]
                  properties:
                    id: {type: string}
                    url: {type: string}
                    parts:
                      type: array
                      items:
                        type: object
                        required: [number, url]
                        properties:
                          number: {type: integer}
                          url: {type: string}
                    headers:
                      type: object
                      additionalProperties: {type: string}
                      description: Send these with each PUT.
                    expires_at: {$ref: "#/components/schemas/Time"}
    SubjectErasure:
      description: The erasure.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/SubjectErasure"}
    RoleDefinition:
      description: The role.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/RoleDefinition"}

  schemas:
    Name: {type: string, minLength: 1, description: "At most 255 bytes, without control characters."}
    ColumnName: {type: string, description: "At most 1,024 bytes. It may be empty, and may hold tabs and line breaks."}
    NamespaceName: {type: string, minLength: 1, description: "A name without a dot, other than `*`."}
    TableName: {type: string, description: "`namespace.table`, split at the first dot.", examples: [air.flights]}
    Version: {type: integer, minimum: 0, maximum: 9007199254740991}
    Time: {type: string, format: date-time}
    Next: {type: [string, "null"], description: "The next page's `cursor`, or null after the last."}
    Role:
      type: string
      minLength: 1
      description: "A name, or `oidc:` and an issuer's group of at most 2,048 bytes, which matches only in its own case."
    Roles: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/Role"}}
    ClusterBy:
      type: array
      items: {type: string}
      description: |
        What writers should group rows by. Each is a column, or one of `year(c)`, `month(c)`, `day(c)`,
        `hour(c)`, `bucket(N, c)` and `truncate(W, c)`.
    Key:
      type: array
      items: {type: string}
      description: >
        The columns whose values no two rows share. Each is at the top level, and is neither nested
        nor floating point. A row with a NULL in one is refused.
    Sequence:
      type: [string, "null"]
      description: >
        A column outside the key: an integer other than `uint64`, a date, a time or a timestamp. Of
        two changes to a key the one with the higher value wins, and on a tie the later.
    TableProperties:
      type: object
      additionalProperties: {type: string}
      description: Texts that engines keep with a table, 64 KiB in all.
    RowSecurity: {type: boolean, description: Whether a row needs a policy to be seen or added.}
    Verify:
      enum: [footer, full]
      description: With `full`, every row of a file is read before it is committed.
    Privileges:
      type: array
      items: {enum: [select, append, delete, alter, create, branch, bypass_policies, admin, impersonate]}

    InlineLimit:
      type: integer
      minimum: 0
      maximum: 1073741824
      default: 67108864
      description: The bytes of small JSON appends that PostgreSQL may hold. 0 turns inlining off.
    FileSize:
      type: integer
      minimum: 16384
      maximum: 1073741824
      default: 134217728
      description: The bytes that compaction aims for in a file.
    Retention:
      type: integer
      minimum: 0
      maximum: 3153600000
      default: 604800
      description: Seconds for which a version is kept once another has followed it.
    Comment: {type: [string, "null"], description: "At most 4,096 bytes."}
    Message: {type: string, description: "At most 4,096 bytes."}
    Labels: {type: object, maxProperties: 64, additionalProperties: {type: string}}
    AsOf: {type: string, description: A time in place of `version`. UTC if it has no zone.}
    Ttl: {type: integer, minimum: 1, maximum: 3600, default: 30, description: Seconds until a lock expires.}
    Wait: {type: integer, minimum: 0, maximum: 300, default: 30, description: Seconds to wait for a lock.}
    AnyFilter:
      oneOf: [{type: string, examples: [dep_delay > 60]}, {$ref: "#/components/schemas/Filter"}]
    ColumnPath:
      description: >
        A name, names with dots between, or an array of names. What a list holds is `element`, and
        what a map holds is `key` and `value`.
      oneOf: [{type: string}, {type: array, minItems: 1, items: {type: string}}]

    PlanColumns: {type: array, items: {type: string}, description: The columns to describe.}
    PlanCursor: {type: string, description: The last page's `next`. The other fields can then be left out.}
    PlanPageSize:
      type: integer
      minimum: 1
      maximum: 100000
      description: >
        Without it, the plan is whole or an error. With it, a page ends after about two seconds, and
        may be short or empty.
    Narrow:
      type: boolean
      description: >
        Every file then has only the `columns`, and those that the filter tests. So does the reply's
        `columns`, in the table's order.
    Accept:
      type: array
      items: {enum: [mappings, deletes, narrowed, predicate]}
      description: >
        Work that the client does itself. With the first two, a caller under no row policy or mask gets every
        Parquet file as it was written. Any other caller gets `deletes`, but no `mappings`. `narrowed` is like
        `narrow`, but only for files that are spliced anyway. With `predicate`, the reply says what the filter means.
    Codecs:
      type: [array, "null"]
      description: >
        The codecs that the reader can decode; by default all. A column in any other is served
        recoded. The list must have `snappy` and `zstd`, which Tarn writes.
      items: {enum: [uncompressed, snappy, gzip, lzo, brotli, lz4, zstd, lz4_raw]}
    Encodings:
      type: [array, "null"]
      description: >
        The same for the encodings of values. The list must have `plain` and `dictionary`.
        `rle` is that of booleans.
      items: {enum: [plain, dictionary, rle, delta_binary_packed, delta_length_byte_array, delta_byte_array, byte_stream_split]}
    Predicate:
      type: object
      description: >
        True if `all` or `any` of some others are; if a `column` lies in one of its `ranges`, or is
        NULL where `nulls` is set; or if two columns that are not NULL compare by `op`, or do not
        where `negated` is set. NaN equals itself and is above every number.
      properties:
        all: {type: array, items: {$ref: "#/components/schemas/Predicate"}}
        any: {type: array, items: {$ref: "#/components/schemas/Predicate"}}
        column: {type: array, items: {type: string}}
        ranges:
          type: array
          description: >
            In order. Each is a start and an end that is not included, or null for none: a double for
            floating point, hex for strings, bytes and uuids, and otherwise the integer that is stored.
          items: {type: array, minItems: 2, maxItems: 2, items: {type: [string, "null"]}}
        nulls: {type: boolean}
        op: {enum: ["=", "<", "<=", ">", ">="]}
        other: {type: array, items: {type: string}}
        negated: {type: boolean}
    PlannedFile:
      type: object
      required: [id, url, size, rows]
      properties:
        id: {type: string}
        url: {type: string}
        size: {type: integer}
        rows: {type: integer, description: Without those that are `deleted`.}
        mapping:
          type: integer
          description: >
            A place in this page's `mappings`. Present if the file's names or types are not the
            table's, or it lacks a column that has a default.
        deleted:
          type: string
          contentEncoding: base64
          description: The positions of the rows to skip, as a 32-bit Roaring bitmap in its portable format.
        change: {enum: [insert, delete, update_before, update_after], description: "Only in changes, and the last two only with `updates`."}
        commits:
          type: array
          description: Only in changes. The file's rows, in order, by the commit that changed them.
          items:
            type: object
            required: [version, rows]
            properties:
              version: {$ref: "#/components/schemas/Version"}
              rows: {type: integer}

    Row: {type: object, additionalProperties: true, description: Columns and their values.}
    Rows: {type: array, items: {$ref: "#/components/schemas/Row"}}
    DebeziumEvent:
      type: [object, "null"]
      description: A change event's value, as Kafka Connect's JSON converter writes it. A null is a tombstone.
    Uploads: {type: array, minItems: 1, maxItems: 10000, items: {type: string}}
    Unique:
      type: boolean
      default: false
      description: On a table with a key, fail with `duplicate_key` rather than replace a row, and ignore tombstones.
    WrittenIn: {type: integer, minimum: 1, description: The `schema_version` whose names the rows have.}
    Stream:
      type: object
      description: The commit is refused unless the caller's stream is new or stands at `from`.
      required: [id, from, to]
      additionalProperties: false
      properties:
        id: {$ref: "#/components/schemas/Name"}
        from: {type: [integer, string]}
        to: {type: [integer, string], description: Where it then stands. Above `from`.}
    Positions:
      type: object
      description: Rows of a planned file, counted from 0 as a Parquet reader finds them.
      required: [id]
      additionalProperties: false
      properties:
        id: {type: string}
        positions: {type: array, items: {type: integer}}
        ranges:
          type: array
          description: Each is a start, and an end that is not included.
          items: {type: array, minItems: 2, maxItems: 2, items: {type: integer}}
        bitmap:
          type: string
          contentEncoding: base64
          description: In place of those two, a 32-bit Roaring bitmap in its portable format.

    Requirement:
      type: object
      description: If it does not hold, the commit fails with `conflict`.
      required: [table]
      additionalProperties: false
      properties:
        table: {$ref: "#/components/schemas/TableName"}
        schema_version: {type: integer, description: The table still has this one.}
        unchanged_since:
          $ref: "#/components/schemas/Version"
          description: No later commit has changed the schema, or a row that the caller can see. Needs `select`.
        filter:
          $ref: "#/components/schemas/AnyFilter"
          description: With `unchanged_since`, only the rows that match count, and the schema does not.

    Operation:
      oneOf:
        - type: object
          description: Adds `uploads` or `rows`. Needs `append`, and on a table with a key `delete` too.
          required: [op, table]
          additionalProperties: false
          properties:
            op: {const: append}
            unique: {$ref: "#/components/schemas/Unique"}
            table: {$ref: "#/components/schemas/TableName"}
            uploads: {$ref: "#/components/schemas/Uploads"}
            rows: {$ref: "#/components/schemas/Rows"}
            stream: {$ref: "#/components/schemas/Stream"}
            schema_version: {$ref: "#/components/schemas/WrittenIn"}
            evolve: {$ref: "#/components/schemas/Evolve"}
            epoch_unit: {$ref: "#/components/schemas/EpochUnit"}
            json_strings: {$ref: "#/components/schemas/JsonStrings"}
        - type: object
          description: Deletes by `filter`, by `files` or by `keys`. Needs `select` and `delete`.
          required: [op, table]
          additionalProperties: false
          properties:
            op: {const: delete}
            table: {$ref: "#/components/schemas/TableName"}
            filter: {$ref: "#/components/schemas/AnyFilter"}
            files: {type: array, items: {$ref: "#/components/schemas/Positions"}}
            keys:
              $ref: "#/components/schemas/Rows"
              description: >
                Each has the key's columns, and may have the sequence. With it, no change with a lower
                sequence brings the row back for the table's `retention`.
            stream: {$ref: "#/components/schemas/Stream", description: Only with `keys`.}
            writes_back:
              type: boolean
              description: The commit appends these rows again, changed. Refused under any mask.
        - type: object
          description: Sets columns of the matching rows. Needs `select`, `delete` and `append`.
          required: [op, table, filter, set]
          additionalProperties: false
          properties:
            op: {const: update}
            table: {$ref: "#/components/schemas/TableName"}
            filter: {$ref: "#/components/schemas/AnyFilter"}
            set: {$ref: "#/components/schemas/Row"}
        - type: object
          description: Adds rows, and deletes those that had their keys. Needs what `update` does.
          required: [op, table]
          additionalProperties: false
          properties:
            op: {const: upsert}
            table: {$ref: "#/components/schemas/TableName"}
            key: {type: array, minItems: 1, items: {type: string}, description: Required if the table has none.}
            partial: {type: boolean, default: false, description: "With `rows` and the table's key: an absent column keeps its value."}
            uploads: {$ref: "#/components/schemas/Uploads"}
            rows: {$ref: "#/components/schemas/Rows"}
            stream: {$ref: "#/components/schemas/Stream"}
            schema_version: {$ref: "#/components/schemas/WrittenIn"}
            evolve: {$ref: "#/components/schemas/Evolve"}
            epoch_unit: {$ref: "#/components/schemas/EpochUnit"}
            json_strings: {$ref: "#/components/schemas/JsonStrings"}
        - type: object
          description: Deletes the matching rows, or all, and adds others. Needs what `update` does.
          required: [op, table]
          additionalProperties: false
          properties:
            op: {const: overwrite}
            table: {$ref: "#/components/schemas/TableName"}
            filter: {$ref: "#/components/schemas/AnyFilter"}
            uploads: {$ref: "#/components/schemas/Uploads"}
            rows: {$ref: "#/components/schemas/Rows"}
            stream: {$ref: "#/components/schemas/Stream"}
            schema_version: {$ref: "#/components/schemas/WrittenIn"}
            evolve: {$ref: "#/components/schemas/Evolve"}
            epoch_unit: {$ref: "#/components/schemas/EpochUnit"}
            json_strings: {$ref: "#/components/schemas/JsonStrings"}
        - type: object
          description: This and the next ten need `alter`. The column must be nullable or have a default.
          required: [op, table, column]
          additionalProperties: false
          properties:
            op: {const: add_column}
            table: {$ref: "#/components/schemas/TableName"}
            column: {$ref: "#/components/schemas/NewColumn"}
            parent: {$ref: "#/components/schemas/ColumnPath", description: The struct to add it to.}
            first: {type: boolean}
            after: {type: string, description: The name of the column to follow.}
        - type: object
          description: Refused while a policy, `cluster_by`, the key or the sequence names it.
          required: [op, table, column]
          additionalProperties: false
          properties:
            op: {const: drop_column}
            table: {$ref: "#/components/schemas/TableName"}
            column: {$ref: "#/components/schemas/ColumnPath"}
        - type: object
          description: Policies and `cluster_by` follow.
          required: [op, table, column, to]
          additionalProperties: false
          properties:
            op: {const: rename_column}
            table: {$ref: "#/components/schemas/TableName"}
            column: {$ref: "#/components/schemas/ColumnPath"}
            to: {$ref: "#/components/schemas/ColumnName"}
        - type: object
          description: Takes `first` or `after`.
          required: [op, table, column]
          additionalProperties: false
          properties:
            op: {const: move_column}
            table: {$ref: "#/components/schemas/TableName"}
            column: {$ref: "#/components/schemas/ColumnPath"}
            first: {type: boolean}
            after: {type: string, description: The name of the column to follow.}
        - type: object
          description: More digits before the point, or `float` to `double`.
          required: [op, table, column, to]
          additionalProperties: false
          properties:
            op: {const: widen_column}
            table: {$ref: "#/components/schemas/TableName"}
            column: {$ref: "#/components/schemas/ColumnPath"}
            to: {$ref: "#/components/schemas/Type"}
        - type: object
          description: There is no way back.
          required: [op, table, column]
          additionalProperties: false
          properties:
            op: {const: make_nullable}
            table: {$ref: "#/components/schemas/TableName"}
            column: {$ref: "#/components/schemas/ColumnPath"}
        - type: object
          description: On a column, or else on the table. An empty one removes it.
          required: [op, table, comment]
          additionalProperties: false
          properties:
            op: {const: set_comment}
            table: {$ref: "#/components/schemas/TableName"}
            column: {$ref: "#/components/schemas/ColumnPath"}
            comment: {$ref: "#/components/schemas/Comment"}
        - type: object
          description: Files that exist stay as they are.
          required: [op, table, cluster_by]
          additionalProperties: false
          properties:
            op: {const: set_cluster_by}
            table: {$ref: "#/components/schemas/TableName"}
            cluster_by: {$ref: "#/components/schemas/ClusterBy"}
        - type: object
          description: What is left out stays.
          required: [op, table]
          additionalProperties: false
          properties:
            op: {const: set_options}
            table: {$ref: "#/components/schemas/TableName"}
            verify: {$ref: "#/components/schemas/Verify"}
            inline_limit: {$ref: "#/components/schemas/InlineLimit"}
            file_size: {$ref: "#/components/schemas/FileSize"}
            retention: {$ref: "#/components/schemas/Retention"}
        - type: object
          description: >
            Sets the key, or with an empty one removes it. It fails with `duplicate_key` if two rows
            share it. Needs `alter` and `select`, under no row policy or mask.
          required: [op, table, key]
          additionalProperties: false
          properties:
            op: {const: set_key}
            table: {$ref: "#/components/schemas/TableName"}
            key: {$ref: "#/components/schemas/Key"}
            sequence: {$ref: "#/components/schemas/Sequence"}
        - type: object
          description: Sets some of a table's properties, and removes others. Needs `alter`.
          required: [op, table]
          additionalProperties: false
          properties:
            op: {const: set_properties}
            table: {$ref: "#/components/schemas/TableName"}
            set: {$ref: "#/components/schemas/TableProperties"}
            remove: {type: array, items: {type: string}}
        - type: object
          description: Names a version, by default this commit's.
          required: [op, table, name]
          additionalProperties: false
          properties:
            op: {const: tag}
            table: {$ref: "#/components/schemas/TableName"}
            name: {$ref: "#/components/schemas/Name"}
            version: {$ref: "#/components/schemas/Version"}
            replace: {type: boolean, default: false}
        - type: object
          description: Removes a tag.
          required: [op, table, name]
          additionalProperties: false
          properties:
            op: {const: untag}
            table: {$ref: "#/components/schemas/TableName"}
            name: {$ref: "#/components/schemas/Name"}
        - type: object
          description: >
            Brings back the rows and columns of a version. Needs `alter` and what `update` does,
            under no row policy or mask.
          required: [op, table]
          additionalProperties: false
          properties:
            op: {const: restore}
            table: {$ref: "#/components/schemas/TableName"}
            version: {$ref: "#/components/schemas/Version"}
            as_of: {$ref: "#/components/schemas/AsOf"}
            tag: {type: string}
        - type: object
          description: >
            Undoes what some commits did to rows. Of a plain append it deletes what is left. For any other
            commit it is a `conflict` if one of the rows has changed since. Needs what `delete` does, under
            no row policy or mask, and `append` if rows come back.
          required: [op, table, versions]
          additionalProperties: false
          properties:
            op: {const: revert}
            table: {$ref: "#/components/schemas/TableName"}
            versions: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Version"}}
        - type: object
          description: >
            Makes a clone of `table`. Needs `select` on that, and `create` on the namespace of `to`. A
            commit that clones has no other kind of operation, and no requirement or lock.
          required: [op, table, to]
          additionalProperties: false
          properties:
            op: {const: clone}
            table: {$ref: "#/components/schemas/TableName"}
            to: {$ref: "#/components/schemas/TableName"}
            version: {$ref: "#/components/schemas/Version"}
            as_of: {$ref: "#/components/schemas/AsOf"}
            tag: {type: string}
            detach: {type: boolean, default: false, description: Needs `bypass_policies` on `table` and on all that govern it.}
        - type: object
          description: Brings a dropped table back. Needs what renaming it would.
          required: [op, table]
          additionalProperties: false
          properties:
            op: {const: undrop}
            table: {$ref: "#/components/schemas/TableName"}
            to: {$ref: "#/components/schemas/TableName"}
            version: {$ref: "#/components/schemas/Version", description: The drop. By default the last.}
        - type: object
          description: >
            Deletes the rows that match, and then removes them from every version for good. It
            also reaches the tables that were dropped under the name.
            Needs `alter` and what `delete` does, under no row policy or mask.
          required: [op, table, filter]
          additionalProperties: false
          properties:
            op: {const: erase}
            table: {$ref: "#/components/schemas/TableName"}
            dropped: {$ref: "#/components/schemas/Version", description: Erase only in the table that this version dropped.}
            filter: {$ref: "#/components/schemas/AnyFilter"}
        - type: object
          description: >
            Takes files that have been found unreadable out of every version. Needs `admin`, under
            no row policy or mask.
          required: [op, table, files]
          additionalProperties: false
          properties:
            op: {const: remove_files}
            table: {$ref: "#/components/schemas/TableName"}
            files: {type: array, minItems: 1, items: {type: integer}}

    Erasure:
      type: object
      required: [version, created_at, state, files, objects_to_delete, held_by]
      properties:
        version: {$ref: "#/components/schemas/Version", description: The commit that asked for it.}
        created_at: {$ref: "#/components/schemas/Time"}
        state:
          enum: [scrubbing, deleting, complete]
          description: From `deleting` on, no new plan has the rows.
        purge: {type: boolean, description: It is of a whole dropped table.}
        files: {type: integer, description: How many have been rewritten or removed.}
        objects_to_delete: {type: integer}
        held_by:
          type: array
          items:
            type: object
            required: [reason]
            properties:
              reason: {enum: [paused, unreadable_files, error, urls, backup_window, store_not_owned, failed_deletes, related_tables]}
              until: {$ref: "#/components/schemas/Time"}

    SubjectErasure:
      type: object
      required: [state, counts]
      properties:
        id: {type: string, description: Absent from a dry run.}
        principal: {type: string, description: Who asked for it.}
        created_at: {$ref: "#/components/schemas/Time"}
        state:
          enum: [dry_run, unfinished, erasing, incomplete, complete]
          description: >
            `unfinished` has tables that are `pending`. `erasing` waits for maintenance. `incomplete`
            has ended, but `missed` some tables.
        completed_at: {$ref: "#/components/schemas/Time", description: When the last byte went. Only if it is `complete`.}
        counts:
          type: object
          description: How many tables have each outcome.
          required: [pending, erased, purging, skipped, missed]
          properties:
            pending: {type: integer}
            erased: {type: integer}
            purging: {type: integer}
            skipped: {type: integer}
            missed: {type: integer}
        tables: {type: array, items: {$ref: "#/components/schemas/ErasedTable"}}

    ErasedTable:
      type: object
      required: [table, outcome]
      properties:
        table: {$ref: "#/components/schemas/TableName"}
        dropped: {$ref: "#/components/schemas/Version", description: The version that dropped it.}
        branch: {type: string, description: The branch that alone has the table.}
        outcome:
          enum: [pending, erased, purging, skipped, missed]
          description: A table that was `missed` may still have the subject.
        reason: {enum: [no_column, excepted, some_columns, unfit_type, dropped_column, renamed_column, branch_column, forbidden, failed]}
        detail: {type: string, description: "For people. It may name columns, but holds no value."}
        version: {$ref: "#/components/schemas/Version", description: The commit that erased.}
        rows_deleted: {type: integer, description: Of those that were live.}
        state: {enum: [scrubbing, deleting, complete]}
        held_by: {$ref: "#/components/schemas/Erasure/properties/held_by"}
        completed_at: {$ref: "#/components/schemas/Time", description: When its last byte went.}

    UploadIds:
      type: object
      required: [uploads]
      additionalProperties: false
      properties:
        uploads: {type: array, maxItems: 10000, items: {type: string}}

    Source:
      type: object
      required: [upload]
      additionalProperties: false
      properties:
        upload: {type: string, description: Its id.}
        name: {type: string, description: What errors call it.}
        values:
          type: object
          additionalProperties: {type: [string, "null"]}
          description: The text of columns that the file lacks, such as those in a Hive folder's name.
    Format: {type: string, enum: [csv, tsv, json, arrow, parquet]}
    Encoding: {type: string, default: utf-8, examples: [latin1], description: Of text. Any name that iconv knows.}
    FormatOptions:
      type: object
      description: >
        `epoch_unit` and `json_strings` are for JSON, and the others for CSV and TSV. One that is left
        out is found from the file, which is refused if it does not settle it.
      additionalProperties: false
      properties:
        delimiter: {type: string, description: "One ASCII character, or `tab`. By default a comma, a semicolon, a tab or `|`."}
        quote: {type: string, description: 'One ASCII character, or `none`. By default `"`.'}
        escape: {type: string, description: What comes before a quote inside quotes. By default another quote.}
        header: {type: boolean, description: Whether a row names the columns. By default one must.}
        skip: {type: integer, minimum: 0, description: "The lines above the header, or above the first row if there is none."}
        columns:
          description: Names for the file's columns, in order and in place of the header's. As text, with commas between them.
          oneOf: [{type: array, items: {type: string}}, {type: string}]
        types:
          description: Types for columns that would be inferred. As text, like `zip:string,price:decimal(9,2)`.
          oneOf: [{type: object, additionalProperties: {type: string}}, {type: string}]
        "null": {type: string, description: "The text that stands for NULL where it has no quotes, such as `\\N`. It may be empty."}
        decimal: {type: string, enum: [".", ","], description: The decimal mark.}
        date_order: {type: string, enum: [dmy, mdy, ymd], description: How to read a date like 03/04/2024.}
        earliest_year: {type: integer, minimum: 1, maximum: 9900, description: A year of two digits is one of the hundred years from this one.}
        trim: {type: boolean, description: Drops the spaces around text that has no quotes.}
        pad: {type: boolean, description: A row with too few cells gets NULL for the rest.}
        epoch_unit: {$ref: "#/components/schemas/EpochUnit"}
        json_strings: {$ref: "#/components/schemas/JsonStrings"}
    EpochUnit:
      type: string
      enum: [s, ms, us, ns]
      description: The unit of numbers that count from 1970, in date and timestamp columns of JSON rows.
    JsonStrings:
      type: string
      enum: [text, values]
      description: >
        Whether a string that JSON rows give for a `json` column is JSON text, or a value like any other.
        The default is `text`, but `values` for rows that make their table.
    Evolve:
      type: boolean
      default: false
      description: Add the columns that the table lacks and widen types, in the same commit. Needs `alter`. Not with `schema_version`.
    DryRun: {type: boolean, default: false, description: "Read everything, and store nothing."}
    Rejects: {type: boolean, default: false, description: "Set bad rows aside, and load the others."}
    Rejected: {type: integer, description: The rows that were set aside.}
    RejectsUrl: {type: string, description: "Of a file of those rows, if there are any. Its first columns say where each was, and why it is bad."}
    Conversion:
      type: object
      required: [uploads, rows, columns, read_as]
      properties:
        uploads: {type: array, items: {type: string}, description: "Their ids. None for a dry run, or for no rows."}
        rows: {type: integer}
        columns: {type: array, items: {$ref: "#/components/schemas/Column"}}
        read_as: {$ref: "#/components/schemas/FormatOptions", description: What was given or found out.}
        rejected: {$ref: "#/components/schemas/Rejected"}
        rejects_url: {$ref: "#/components/schemas/RejectsUrl"}

    StoreName:
      type: string
      description: >-
        One of the stores that the daemon's `--stores` names, which holds all of the namespace's files
        for good. Without one, they are in the main store.

    Namespace:
      type: object
      required: [name, created_at, privileges]
      properties:
        name: {$ref: "#/components/schemas/NamespaceName"}
        store: {$ref: "#/components/schemas/StoreName"}
        created_at: {$ref: "#/components/schemas/Time"}
        privileges: {$ref: "#/components/schemas/Privileges", description: The caller's.}

    Branch:
      type: object
      required: [name, namespace, base, head, created_at]
      properties:
        name: {type: string}
        namespace: {$ref: "#/components/schemas/NamespaceName"}
        base: {type: integer, description: The version of main that it took its tables from.}
        head: {type: integer, description: "The version of the last change on it, other than a compaction."}
        created_by: {type: string}
        created_at: {$ref: "#/components/schemas/Time"}
        expires_at: {$ref: "#/components/schemas/Time"}
    TableDiff:
      type: object
      required: [name, change, schema]
      properties:
        name: {$ref: "#/components/schemas/TableName"}
        change: {enum: [created, dropped, changed]}
        rows_added: {type: integer, description: Absent under policies or masks; so is the next.}
        rows_deleted: {type: integer}
        schema: {type: array, items: {$ref: "#/components/schemas/SchemaChange"}}
    SchemaChange:
      type: object
      description: >
        `from` and `to` are types for `add`, `drop` and `widen`, and otherwise the old and the new value.
        Each is absent where there is none. A created table has an `add` for each column.
      required: [change]
      properties:
        change: {enum: [add, drop, rename, move, widen, make_nullable, comment, cluster_by, key, sequence, options, properties]}
        column: {type: string, description: "Its path, as in `address.city`. Absent for a change to the table itself."}
        from: {}
        to: {}
    Conflict:
      type: object
      required: [table, kind, detail]
      properties:
        table: {$ref: "#/components/schemas/TableName"}
        kind: {enum: [rows, keys, column, setting, table]}
        detail: {type: string}
        count: {type: integer, description: Of the rows or keys.}
        version: {$ref: "#/components/schemas/Version", description: One at which main made its change.}
        rows: {type: array, maxItems: 10, items: {type: object, additionalProperties: true}, description: "A sample, as they were before either change. Needs `select`."}
        keys: {type: array, maxItems: 10, items: {type: object, additionalProperties: true}, description: A sample. Needs `select`.}
        column: {type: string}
        setting: {type: string, description: "`comment`, `cluster_by`, `key`, an option, `write_layout` or `properties.NAME`."}
    BranchTtl:
      type: integer
      minimum: 1
      maximum: 316224000
      description: In how many seconds the branch is dropped. Leave it out for never.

    Table:
      type: object
      required: [name, columns, cluster_by, schema_version, row_security, verify, inline_limit, file_size,
                 retention, created_at, privileges]
      properties:
        name: {$ref: "#/components/schemas/TableName"}
        columns: {type: array, items: {$ref: "#/components/schemas/Column"}}
        key: {$ref: "#/components/schemas/Key", description: Only if it has one.}
        sequence: {$ref: "#/components/schemas/Sequence", description: Only if it has one.}
        cluster_by: {$ref: "#/components/schemas/ClusterBy"}
        schema_version: {type: integer}
        row_security: {$ref: "#/components/schemas/RowSecurity"}
        verify: {$ref: "#/components/schemas/Verify"}
        inline_limit: {$ref: "#/components/schemas/InlineLimit"}
        file_size: {$ref: "#/components/schemas/FileSize"}
        retention: {$ref: "#/components/schemas/Retention"}
        comment: {$ref: "#/components/schemas/Comment"}
        properties: {$ref: "#/components/schemas/TableProperties"}
        created_at: {$ref: "#/components/schemas/Time"}
        privileges: {$ref: "#/components/schemas/Privileges", description: The caller's.}
        version: {$ref: "#/components/schemas/Version", description: "The last commit's. Needs `select`."}
        oldest_version: {type: integer, description: "Those below it have expired, unless tagged. Needs `select`."}
        files: {type: integer, description: "Needs `select`, under no row policy or mask; so do the next three."}
        rows: {type: integer}
        bytes: {type: integer}
        inline_bytes: {type: integer, description: What counts towards `inline_limit`.}
        governed: {type: boolean, description: Only on a clone. Whether its source's access holds on it.}
        cloned_from:
          type: object
          description: Only on a clone, for a caller who may select from its source.
          required: [table, version]
          properties:
            table: {$ref: "#/components/schemas/TableName", description: Its name of today.}
            version: {$ref: "#/components/schemas/Version"}
            dropped: {type: boolean}

    ViewName: {type: string, description: "`namespace.view`. Tables and views share their names.", examples: [air.late]}
    ViewVersion: {type: integer, minimum: 1, maximum: 2147483647, description: Each view counts its own from 1.}
    IfViewVersion:
      $ref: "#/components/schemas/ViewVersion"
      description: The call fails with `conflict` unless this is the current version.
    ViewSql:
      type: object
      minProperties: 1
      maxProperties: 16
      additionalProperties: {type: string, minLength: 1}
      description: The query in each dialect, such as `spark` or `trino`. Dialects are kept in lower case.
    DefaultCatalog: {type: string, description: "For names in the SQL that have none. If absent, the one that holds the view."}
    DefaultNamespace:
      type: array
      maxItems: 16
      items: {type: string}
      description: The levels of the namespace for names in the SQL that have none. By default, the view's own.
    ViewSummary: {type: object, additionalProperties: {type: string}, description: "Notes on a version, such as `engine-name`."}
    PropertyChanges:
      type: object
      additionalProperties: {type: [string, "null"]}
      description: Properties to set. A null removes one.
    DropDialects: {type: boolean, default: false, description: Whether the view may lose a dialect that it has.}
    View:
      type: object
      required: [name, uuid, view_version, columns, properties, created_at, privileges]
      properties:
        name: {$ref: "#/components/schemas/ViewName"}
        uuid: {type: string, format: uuid}
        view_version: {$ref: "#/components/schemas/ViewVersion"}
        columns: {type: array, items: {$ref: "#/components/schemas/Column"}}
        sql: {$ref: "#/components/schemas/ViewSql", description: "Needs `select`; so do the next three."}
        default_catalog: {$ref: "#/components/schemas/DefaultCatalog"}
        default_namespace: {$ref: "#/components/schemas/DefaultNamespace"}
        summary: {$ref: "#/components/schemas/ViewSummary"}
        comment: {$ref: "#/components/schemas/Comment"}
        properties: {type: object, additionalProperties: {type: string}}
        created_at: {$ref: "#/components/schemas/Time"}
        privileges: {$ref: "#/components/schemas/Privileges", description: The caller's.}

    Type:
      type: string
      description: >
        `boolean`, `int8` to `int64`, `uint8` to `uint64`, `float`, `double`, `decimal(p,s)`,
        `string`, `binary`, `uuid`, `date`, `time`, `timestamp`, `timestamptz`, `time_ns`,
        `timestamp_ns`, `timestamptz_ns`, `struct`, `list` or `map`.

    Extension:
      type: string
      enum: [json, geometry, duration, duration_s, duration_ms, duration_ns]
      description: What the values of `type` mean. A client that does not know it can ignore it. More may be added.
    Crs:
      type: string
      description: >
        A geometry's coordinate reference system: an identifier such as `EPSG:3857`, PROJJSON as text,
        or `srid:0` for an unknown one. The default is `OGC:CRS84`.
    Edges:
      type: string
      enum: [planar, spherical, vincenty, thomas, andoyer, karney]
      description: How a geometry's points are joined. The default is `planar`.

    Column:
      type: object
      required: [id, name, type, nullable]
      properties:
        id: {type: integer}
        name: {type: string}
        type: {$ref: "#/components/schemas/Type"}
        extension: {$ref: "#/components/schemas/Extension"}
        crs: {$ref: "#/components/schemas/Crs"}
        edges: {$ref: "#/components/schemas/Edges"}
        nullable: {type: boolean}
        mask: {$ref: "#/components/schemas/MaskKind", description: What the caller gets in place of its values.}
        default: {$ref: "#/components/schemas/Value", description: What a file that lacks the column holds.}
        classes: {$ref: "#/components/schemas/Classes", description: Only in a table's description.}
        comment: {$ref: "#/components/schemas/Comment"}
        fields: {type: array, items: {$ref: "#/components/schemas/Column"}}
        element: {$ref: "#/components/schemas/Column"}
        key: {$ref: "#/components/schemas/Column"}
        value: {$ref: "#/components/schemas/Column"}

    NewColumn:
      type: object
      required: [type]
      additionalProperties: false
      properties:
        name: {$ref: "#/components/schemas/ColumnName", description: Required except within a list or a map.}
        type:
          $ref: "#/components/schemas/Type"
          description: "Or an extension's name. A nested type may be spelled out: `map<string,list<struct<x:int32>>>`."
        extension: {$ref: "#/components/schemas/Extension"}
        crs: {$ref: "#/components/schemas/Crs"}
        edges: {$ref: "#/components/schemas/Edges"}
        nullable: {type: boolean, default: true}
        default: {description: "For rows and files that lack it, as a value in a row. Not for nested types."}
        classes: {$ref: "#/components/schemas/Classes", description: "Only for a table, not for a view."}
        comment: {$ref: "#/components/schemas/Comment"}
        id: {type: integer, description: "Ignored, so that a table's description can be sent back."}
        fields: {type: array, items: {$ref: "#/components/schemas/NewColumn"}}
        element: {$ref: "#/components/schemas/NewItem"}
        key: {$ref: "#/components/schemas/NewItem"}
        value: {$ref: "#/components/schemas/NewItem"}
    NewItem:
      oneOf: [{$ref: "#/components/schemas/Type"}, {$ref: "#/components/schemas/NewColumn"}]

    MappedField:
      type: object
      description: One of a file's fields, in the file's order.
      required: [name, type]
      properties:
        name: {type: string, description: In the file.}
        type: {$ref: "#/components/schemas/Type", description: In the file.}
        id: {type: integer, description: The column that it holds. Without one it is to be ignored.}
        form:
          enum: ["null", millis, int96, other]
          description: It is all NULL whatever its type, or is stored in another way than usual.
        children: {type: array, items: {$ref: "#/components/schemas/MappedField"}}

    Filter:
      type: object
      required: [op]
      additionalProperties: false
      description: >
        `and`, `or` and `not` take `args`. The others take a `column`; `in` and `between` take
        `values` too, and all the rest but the null tests take a `value`.
      properties:
        op:
          enum: [and, or, not, "=", "==", "<>", "!=", "<", "<=", ">", ">=", in, between, is_null,
                 is_not_null, like, starts_with]
        args: {type: array, items: {$ref: "#/components/schemas/Filter"}}
        column:
          description: A name, or a path into structs.
          oneOf: [{type: string}, {type: array, minItems: 1, items: {type: string}}]
        value: {$ref: "#/components/schemas/Value"}
        values: {type: array, items: {$ref: "#/components/schemas/Value"}}
    Value:
      oneOf:
        - type: [string, number, boolean, "null"]
        - type: object
          required: [hex]
          additionalProperties: false
          properties:
            hex: {type: string}

    Attributes:
      type: object
      maxProperties: 100
      description: What `attr('name')` stands for in policies.
      additionalProperties:
        oneOf:
          - {$ref: "#/components/schemas/Value"}
          - {type: array, items: {$ref: "#/components/schemas/Value"}}

    Principal:
      type: object
      required: [name, roles, attributes, disabled, created_at]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        roles: {type: array, items: {$ref: "#/components/schemas/Role"}}
        inherited_roles: {$ref: "#/components/schemas/InheritedRoles", description: Only if it has any.}
        attributes: {$ref: "#/components/schemas/Attributes"}
        disabled: {type: boolean}
        issuer: {type: string, description: "Of an issuer's user, the `iss` that its name is bound to."}
        subject: {type: string, description: "Of an issuer's user, the `sub` that its name is bound to."}
        created_at: {$ref: "#/components/schemas/Time"}
        token: {type: string, description: "Shown once, at creation, and not in a replay."}

    RoleDefinition:
      type: object
      required: [name, roles, inherited_roles]
      properties:
        name: {$ref: "#/components/schemas/Role"}
        roles: {$ref: "#/components/schemas/Roles"}
        inherited_roles: {$ref: "#/components/schemas/InheritedRoles"}

    InheritedRoles:
      type: array
      items: {$ref: "#/components/schemas/Role"}
      description: The roles that come only by way of `roles`, by name.

    RoleChain:
      type: array
      items: {$ref: "#/components/schemas/Role"}
      description: The shortest chain of roles that leads to the role, from one of the principal's own. Empty if it holds the role itself.

    Grant:
      type: object
      required: [role, "on", privileges]
      additionalProperties: false
      properties:
        role: {$ref: "#/components/schemas/Role"}
        "on": {type: string, description: "A table, a view, a namespace, or `*` for the catalog."}
        privileges: {$ref: "#/components/schemas/Privileges"}
        expires_at: {$ref: "#/components/schemas/Time", description: "In a listing, which has an entry for each time at which privileges end."}
        expiring:
          type: array
          description: In the reply to a change, those of `privileges` that end.
          items:
            type: object
            required: [privileges, expires_at]
            properties:
              privileges: {$ref: "#/components/schemas/Privileges"}
              expires_at: {$ref: "#/components/schemas/Time"}

    Policy:
      type: object
      required: [name, roles, using, check, restrictive]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        roles: {type: [array, "null"], items: {type: string}}
        using: {type: string}
        check: {type: [string, "null"]}
        restrictive: {type: boolean}
        exempt:
          type: array
          items: {$ref: "#/components/schemas/TableName"}
          description: Only of a namespace's policy. It is true of every row of these tables.

    Token:
      type: object
      required: [id, name, created_at, expires_at]
      properties:
        id: {type: string}
        name: {type: [string, "null"]}
        created_at: {$ref: "#/components/schemas/Time"}
        expires_at: {type: [string, "null"], format: date-time}
        token: {type: string, description: "Shown once, at creation, and not in a replay."}

    MaskKind: {enum: ["null", hash, last4, constant, hidden, email, first, year, month]}
    Mask:
      description: One rule or a list of them, as it was set.
      oneOf:
        - type: object
          required: [column, roles, mask]
          properties:
            column: {type: string}
            roles: {type: [array, "null"], items: {type: string}}
            mask: {$ref: "#/components/schemas/RuleKind"}
            value: {description: Of a `constant`.}
            length: {type: integer, description: Of `first`.}
        - type: object
          required: [column, rules]
          properties:
            column: {type: string}
            rules: {type: array, items: {$ref: "#/components/schemas/MaskRule"}}

    Classes:
      type: array
      maxItems: 32
      items: {type: string, minLength: 1, maxLength: 255}
      description: Names such as `pii`, by which a namespace masks columns. They match whatever their case.

    RuleKind: {enum: ["null", hash, last4, constant, hidden, email, first, year, month, none]}
    NewMask:
      type: object
      description: Either one rule, with `mask`, or `rules`.
      additionalProperties: false
      properties:
        roles: {$ref: "#/components/schemas/Roles", description: Those that it applies to. Leave it out for everyone.}
        mask: {$ref: "#/components/schemas/RuleKind"}
        value: {description: "For `constant`, as a value in a row."}
        length: {type: integer, minimum: 1, maximum: 1000, description: "For `first`, in characters."}
        rules:
          type: array
          minItems: 1
          maxItems: 32
          items: {$ref: "#/components/schemas/NewMaskRule"}
          description: A caller gets the first that applies to it, and the real value if none does.
        replace:
          type: boolean
          default: false
          description: Without this, a mask that would lift the present one is refused as `already_exists`.

    NewMaskRule:
      type: object
      required: [mask]
      additionalProperties: false
      properties:
        roles: {$ref: "#/components/schemas/Roles", description: Those that it applies to. Leave it out for everyone.}
        mask: {$ref: "#/components/schemas/RuleKind"}
        value: {description: "For `constant`, as a value in a row."}
        length: {type: integer, minimum: 1, maximum: 1000, description: "For `first`, in characters."}

    MaskRule:
      type: object
      required: [roles, mask]
      properties:
        roles: {type: [array, "null"], items: {type: string}}
        mask: {$ref: "#/components/schemas/RuleKind"}
        value: {description: Of a `constant`.}
        length: {type: integer, description: Of `first`.}

    ClassMask:
      type: object
      description: It has `roles` and `mask`, or else `rules`, as it was set.
      required: [class]
      properties:
        class: {type: string}
        roles: {type: [array, "null"], items: {type: string}}
        mask: {$ref: "#/components/schemas/RuleKind"}
        value: {description: Of a `constant`.}
        length: {type: integer, description: Of `first`.}
        rules: {type: array, items: {$ref: "#/components/schemas/MaskRule"}}

    RowExtent:
      enum: [all, filtered, none]
      description: It is `filtered` also where it depends on an entitlement table that the caller cannot read whole.

    ExplainedRows:
      type: object
      required: [rows]
      properties:
        rows: {$ref: "#/components/schemas/RowExtent"}
        filter: {type: string, description: "All the policies as one. If any is the namespace's, it is only for an admin of that."}
        predicate:
          $ref: "#/components/schemas/Predicate"
          description: The same with attributes and entitlements put in. It is only for an admin of the catalog who can read them.

    Explanation:
      type: object
      required: [table, principal, disabled, privileges, read, write, policies, masks]
      properties:
        table: {$ref: "#/components/schemas/TableName"}
        principal: {$ref: "#/components/schemas/Name"}
        disabled: {type: boolean, description: Such a principal gets nothing.}
        privileges:
          type: array
          items:
            type: object
            required: [privilege, grants]
            properties:
              privilege: {type: string}
              grants:
                type: array
                items:
                  type: object
                  description: All but `on` and `privilege` is only for an admin of that scope.
                  required: ["on", privilege]
                  properties:
                    "on": {type: string}
                    privilege: {type: string, description: "What was granted: the same, or `admin`, which implies it."}
                    role: {$ref: "#/components/schemas/Role"}
                    through: {$ref: "#/components/schemas/RoleChain"}
                    expires_at: {$ref: "#/components/schemas/Time"}
        read: {$ref: "#/components/schemas/ExplainedRows"}
        write: {$ref: "#/components/schemas/ExplainedRows"}
        policies:
          type: array
          description: Those for the principal's roles, the namespace's first. There are none under `bypass_policies`.
          items:
            type: object
            description: "`roles`, `using`, `check` and `reason` are only for an admin of its scope."
            required: [name, scope, restrictive, outcome, read, write]
            properties:
              name: {$ref: "#/components/schemas/Name"}
              scope: {enum: [table, namespace, source]}
              restrictive: {type: boolean}
              outcome: {enum: [applies, exempt, unfit], description: "An unfit one has no meaning in this table, and admits no row."}
              read: {$ref: "#/components/schemas/RowExtent"}
              write: {$ref: "#/components/schemas/RowExtent"}
              reason: {type: string, description: Why it is unfit.}
              roles: {type: [array, "null"], items: {type: string}}
              using: {type: string}
              check: {type: [string, "null"]}
        masks:
          type: array
          description: Each column that is masked, or has a rule that matches.
          items:
            type: object
            required: [column, mask, rules]
            properties:
              column: {type: string}
              mask: {type: string, description: The kind that takes effect.}
              length: {type: integer}
              value: {}
              rules:
                type: array
                items:
                  type: object
                  required: [scope, column, mask]
                  properties:
                    scope: {enum: [table, namespace, source]}
                    column: {type: string, description: The column that the rule is on.}
                    class: {type: string}
                    rule: {type: integer, description: "Its place among the mask's `rules`, from 0."}
                    roles: {type: [array, "null"], items: {type: string}, description: Only for an admin of its scope.}
                    mask: {type: string}
                    length: {type: integer}
                    value: {}

    FilterChange:
      type: object
      required: [before, after]
      description: Filters, of which `TRUE` is every row and `FALSE` none.
      properties:
        before: {type: string}
        after: {type: string}

    AccessFile:
      type: object
      description: Each section but `catalog` maps names to entries. A null entry is an empty one.
      additionalProperties: false
      properties:
        principals:
          type: [object, "null"]
          additionalProperties: {type: [object, "null"], additionalProperties: true, description: "`roles`, `attributes` and `disabled`."}
        roles:
          type: [object, "null"]
          additionalProperties: {type: [object, "null"], additionalProperties: true, description: "`roles`, which its holders also hold."}
        catalog: {$ref: "#/components/schemas/AccessScope"}
        namespaces: {type: [object, "null"], additionalProperties: {$ref: "#/components/schemas/AccessScope"}}
        tables: {type: [object, "null"], additionalProperties: {$ref: "#/components/schemas/AccessScope"}}
        views: {type: [object, "null"], additionalProperties: {$ref: "#/components/schemas/AccessScope"}}

    AccessScope:
      type: [object, "null"]
      description: The catalog and a view have only `grants`, and only a table has `classes`.
      additionalProperties: false
      properties:
        grants:
          type: [array, "null"]
          items: {type: object, additionalProperties: true, description: "`role`, `privileges` and `expires_at`."}
        row_security: {type: [boolean, "null"]}
        policies:
          type: [object, "null"]
          additionalProperties: {type: object, additionalProperties: true, description: "A policy's body; in a namespace, also `exempt`."}
        masks:
          type: [object, "null"]
          description: By column, or in a namespace by class.
          additionalProperties: {type: object, additionalProperties: true, description: "A mask's body, without `replace`."}
        classes:
          type: [object, "null"]
          description: By column.
          additionalProperties: {type: [array, "null"], items: {type: string}}

    AccessChange:
      type: object
      required: [change, kind]
      properties:
        change: {enum: [add, alter, remove]}
        kind: {enum: [principal, role, grant, row_security, policy, mask, classes]}
        "on": {type: string, description: "`*`, a namespace, a table or a view."}
        name: {type: string, description: "Of the principal, role, policy, column or class."}
        before: {description: The entry as the document would have it. Absent from an `add`.}
        after: {description: Absent from a `remove`.}

    AccessEffects:
      type: object
      description: Who gains and who loses.
      required: [changes, truncated]
      properties:
        truncated: {type: boolean, description: "There may be more entries, and the counts may be too low."}
        changes:
          type: array
          maxItems: 1000
          items:
            type: object
            description: What changes for each of some principals, on each of some scopes.
            required: [principals, principal_count, "on", on_count, gains, loses]
            properties:
              principals: {type: array, maxItems: 20, items: {type: string}}
              principal_count: {type: integer}
              "on": {type: array, maxItems: 20, items: {type: string}, description: "Tables, views, namespaces or `*`."}
              on_count: {type: integer}
              gains: {$ref: "#/components/schemas/Privileges"}
              loses: {$ref: "#/components/schemas/Privileges"}
              rows: {$ref: "#/components/schemas/FilterChange", description: The rows that they can read.}
              writes: {$ref: "#/components/schemas/FilterChange", description: The rows that they can add.}
              attributes: {type: array, items: {type: string}, description: "Those that change, and that their filters test."}
              masks:
                type: array
                items:
                  type: object
                  required: [column, before, after]
                  properties:
                    column: {type: string}
                    before: {type: string, description: "Such as `none`, `hash` or `first 3`."}
                    after: {type: string}

    AuditEvent:
      type: object
      description: A request has one for each table that it named.
      required: [time, action, outcome, denied]
      properties:
        branch: {type: string, description: "The branch that the call was on, or was about."}
        position: {type: integer, description: Only when the log is followed.}
        time: {$ref: "#/components/schemas/Time"}
        principal: {type: string, description: Absent if the caller had no valid token.}
        actor: {type: string, description: Who acted as the principal.}
        client: {type: string, description: The address that the request came from.}
        action: {type: string, description: The call's `operationId`.}
        table: {type: string}
        outcome: {type: string, description: "`ok`, or an error's code."}
        denied: {type: boolean, description: "It was answered 401, 403 or `not_found`."}
        version: {$ref: "#/components/schemas/Version", description: The one that was planned or committed.}
        columns: {type: array, items: {type: string}, description: "Of a read, the paths of all that the caller could get."}
        all_columns_except: {type: array, items: {type: string}, description: "In place of `columns`, if that would list over 100 and this is shorter."}
        masked: {type: array, items: {type: string}, description: Those that it got only through a mask.}
        detail:
          type: object
          additionalProperties: true
          description: >
            Of a change of access, the names in its path and its `reply` without any token. Of an
            erasure across a namespace, its id as `erasure`.

    Problem:
      type: object
      required: [type, title, status, code, detail]
      properties:
        type: {const: "about:blank"}
        title: {type: string}
        status: {type: integer}
        detail: {type: string, description: "The cause, for people. Its wording may change."}
        version: {$ref: "#/components/schemas/Version", description: "With `conflict`, the competing commit."}
        conflicts: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/Conflict"}, description: "With `conflict`, of a merge or an update."}
        position: {type: integer, description: "With `stream_mismatch`, where the stream stands."}
        pointer: {type: string, description: "For an access file, the JSON Pointer of the faulty part."}
        code:
          enum: [invalid_request, invalid_json, invalid_filter, invalid_parquet, unsupported_parquet,
                 schema_mismatch, invalid_row, plan_too_large, unauthenticated, forbidden,
                 policy_violation, invalid_url, url_expired, not_found, version_not_found,
                 method_not_allowed, already_exists, not_empty, last_admin, upload_incomplete,
                 upload_gone, conflict, duplicate_key, stream_mismatch, lock_lost, erasing, version_expired,
                 file_gone, locked, already_written, cancelled, deadline_exceeded,
                 too_large, too_slow, rate_limited, bad_range, idempotency_key_reused, internal,
                 unreadable_file, worker_failed, unavailable, busy, commit_unknown, storage_full,
                 misdirected]
