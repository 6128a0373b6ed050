#include "api/routes.h"

#include "api/append_body.h"
#include "api/handlers.h"
#include "api/iceberg_routes.h"
#include "store/url.h"

#define TABLE "/v1/tables/{table}"
#define NAMESPACE "/v1/namespaces/{namespace}"
#define BRANCH "/v1/branches/{branch}"
#define VIEW "/v1/views/{view}"
#define PRINCIPAL "/v1/principals/{principal}"
#define PAGED "page_size cursor "
#define SHARES "/delta-sharing/shares"
#define SHARED "/delta-sharing/shares/{share}/schemas/{schema}/tables/{name}"
#define LISTED "maxResults pageToken "

static const struct route routes[] = {
    {"append", "POST", TABLE "/append", ROUTE_APPEND, api_append,
     .query = "create evolve message labels schema_version stream from to format encoding dry_run "
              "rejects " FORMAT_PARAMS,
     .finish = api_add_rejects_url},
    {"commit", "POST", "/v1/commit", ROUTE_APPEND, api_commit},
    {"applyDebezium", "POST", TABLE "/debezium", ROUTE_APPEND, api_apply_debezium,
     .query = "encodings placeholder sequence message labels stream from to ",
     .finish = api_sum_results},
    {"plan", "POST", TABLE "/plan", ROUTE_PLAN, api_plan, .previews = true},
    {"changes", "POST", TABLE "/changes", ROUTE_PLAN, api_changes, .previews = true},
    {"diffTable", "POST", TABLE "/diff", ROUTE_READ, api_diff_table, .previews = true},
    {"sign", "POST", TABLE "/sign", ROUTE_READ, api_sign, .previews = true},
    {"getRows", "GET", TABLE "/rows", ROUTE_READ, api_get_rows, .previews = true,
     .query = "filter columns limit format version as_of tag "},
    {"lookup", "POST", TABLE "/lookup", ROUTE_READ, api_lookup, .previews = true},
    {"getFile", "GET", URL_PATH "{token}", ROUTE_SIGNED, api_get_file},
    {"putFile", "PUT", URL_PATH "{token}", ROUTE_SIGNED, api_put_file, .admit = api_check_put_url},
    {"createUploads", "POST", TABLE "/uploads", ROUTE_CHANGE, api_create_uploads,
     .query = "create ", .finish = api_add_upload_urls},
    {"signUploads", "POST", TABLE "/uploads/sign", ROUTE_READ, api_sign_uploads, .query = "create ",
     .finish = api_add_upload_urls},
    {"convertUploads", "POST", TABLE "/uploads/convert", ROUTE_READ, api_convert_uploads,
     .finish = api_add_rejects_url},
    {"copyUploads", "POST", TABLE "/uploads/copy", ROUTE_READ, api_copy_uploads,
     .query = "create "},
    {"listImportable", "GET", "/v1/imports/objects", ROUTE_READ, api_list_importable,
     .query = "folder cursor "},
    {"readUploads", "POST", TABLE "/uploads/read", ROUTE_READ, api_read_uploads},
    {"getVersion", "GET", "/v1/version", ROUTE_READ, api_get_version},
    {"getHistory", "GET", TABLE "/history", ROUTE_READ, api_get_history,
     .query = PAGED "author message label operation "},
    {"listTags", "GET", TABLE "/tags", ROUTE_READ, api_list_tags, .query = PAGED},
    {"getStream", "GET", TABLE "/streams/{stream}", ROUTE_READ, api_get_stream},

    {"lock", "POST", "/v1/locks", ROUTE_QUEUE, api_lock, .creates = true},
    {"renewLock", "POST", "/v1/locks/{lock}/renew", ROUTE_CHANGE, api_renew_lock},
    {"unlock", "DELETE", "/v1/locks/{lock}", ROUTE_CHANGE, api_unlock, .finish = api_wake_queue},
    {"listLocks", "GET", TABLE "/locks", ROUTE_READ, api_list_locks},
    {"breakLock", "DELETE", TABLE "/locks", ROUTE_CHANGE, api_break_lock, .finish = api_wake_queue},

    {"listRequests", "GET", "/v1/requests", ROUTE_READ, api_list_requests, .manages = true},
    {"cancelRequest", "DELETE", "/v1/requests/{id}", ROUTE_CHANGE, api_cancel_request,
     .manages = true},

    {"getMaintenance", "GET", TABLE "/maintenance", ROUTE_READ, api_get_maintenance},
    {"pauseMaintenance", "POST", TABLE "/maintenance/pause", ROUTE_CHANGE, api_pause_maintenance},
    {"resumeMaintenance", "POST", TABLE "/maintenance/resume", ROUTE_CHANGE,
     api_resume_maintenance},
    {"runMaintenance", "POST", TABLE "/maintenance/run", ROUTE_CHANGE, api_run_maintenance},
    {"listErasures", "GET", TABLE "/erasures", ROUTE_READ, api_list_erasures, .query = PAGED},
    {"eraseSubject", "POST", NAMESPACE "/erasures", ROUTE_QUEUE, api_erase_subject},
    {"listSubjectErasures", "GET", NAMESPACE "/erasures", ROUTE_READ, api_list_subject_erasures,
     .query = PAGED},
    {"getSubjectErasure", "GET", NAMESPACE "/erasures/{id}", ROUTE_READ, api_get_subject_erasure},

    {"createBranch", "POST", "/v1/branches", ROUTE_CHANGE, api_create_branch, .creates = true,
     .ignores_branch = true},
    {"listBranches", "GET", "/v1/branches", ROUTE_READ, api_list_branches, .ignores_branch = true,
     .query = PAGED "namespace "},
    {"getBranch", "GET", BRANCH, ROUTE_READ, api_get_branch, .ignores_branch = true},
    {"diffBranch", "GET", BRANCH "/diff", ROUTE_READ, api_diff_branch, .ignores_branch = true,
     .query = PAGED},
    {"renewBranch", "POST", BRANCH "/renew", ROUTE_CHANGE, api_renew_branch,
     .ignores_branch = true},
    {"mergeBranch", "POST", BRANCH "/merge", ROUTE_APPEND, api_merge_branch,
     .ignores_branch = true},
    {"updateBranch", "POST", BRANCH "/update", ROUTE_APPEND, api_update_branch,
     .ignores_branch = true},
    {"dropBranch", "DELETE", BRANCH, ROUTE_CHANGE, api_drop_branch, .ignores_branch = true},

    {"createNamespace", "POST", "/v1/namespaces", ROUTE_CHANGE, api_create_namespace,
     .creates = true},
    {"listNamespaces", "GET", "/v1/namespaces", ROUTE_READ, api_list_namespaces, .query = PAGED},
    {"getNamespace", "GET", NAMESPACE, ROUTE_READ, api_get_namespace},
    {"cloneNamespace", "POST", NAMESPACE "/clone", ROUTE_CHANGE, api_clone_namespace,
     .creates = true},
    {"renameNamespace", "POST", NAMESPACE "/rename", ROUTE_CHANGE, api_rename_namespace},
    {"dropNamespace", "DELETE", NAMESPACE, ROUTE_CHANGE, api_drop_namespace},

    {"createTable", "POST", "/v1/tables", ROUTE_CHANGE, api_create_table, .creates = true},
    {"listTables", "GET", "/v1/tables", ROUTE_READ, api_list_tables, .query = PAGED "namespace "},
    {"getTable", "GET", TABLE, ROUTE_READ, api_get_table, .previews = true},
    {"renameTable", "POST", TABLE "/rename", ROUTE_CHANGE, api_rename_table},
    {"dropTable", "DELETE", TABLE, ROUTE_CHANGE, api_drop_table},
    {"listDroppedTables", "GET", "/v1/dropped-tables", ROUTE_READ, api_list_dropped_tables,
     .query = PAGED "namespace "},
    {"purgeTable", "POST", "/v1/dropped-tables/{table}/purge", ROUTE_CHANGE, api_purge_table},

    {"createView", "POST", "/v1/views", ROUTE_CHANGE, api_create_view, .creates = true},
    {"listViews", "GET", "/v1/views", ROUTE_READ, api_list_views, .query = PAGED "namespace "},
    {"getView", "GET", VIEW, ROUTE_READ, api_get_view, .previews = true},
    {"getViewHistory", "GET", VIEW "/history", ROUTE_READ, api_get_view_history},
    {"replaceView", "PUT", VIEW, ROUTE_CHANGE, api_replace_view},
    {"updateView", "POST", VIEW "/update", ROUTE_CHANGE, api_update_view},
    {"renameView", "POST", VIEW "/rename", ROUTE_CHANGE, api_rename_view},
    {"dropView", "DELETE", VIEW, ROUTE_CHANGE, api_drop_view},

    {"createPrincipal", "POST", "/v1/principals", ROUTE_CHANGE, api_create_principal,
     .manages = true, .creates = true, .finish = api_add_token},
    {"listPrincipals", "GET", "/v1/principals", ROUTE_READ, api_list_principals, .manages = true,
     .query = PAGED},
    {"getPrincipal", "GET", PRINCIPAL, ROUTE_READ, api_get_principal, .manages = true},
    {"updatePrincipal", "PATCH", PRINCIPAL, ROUTE_CHANGE, api_update_principal, .manages = true},
    {"dropPrincipal", "DELETE", PRINCIPAL, ROUTE_CHANGE, api_drop_principal, .manages = true},
    {"getCaller", "GET", "/v1/me", ROUTE_READ, api_get_caller, .previews = true},

    {"createToken", "POST", PRINCIPAL "/tokens", ROUTE_CHANGE, api_create_token, .manages = true,
     .creates = true, .finish = api_add_token},
    {"listTokens", "GET", PRINCIPAL "/tokens", ROUTE_READ, api_list_tokens, .manages = true},
    {"rotateToken", "POST", PRINCIPAL "/tokens/{id}/rotate", ROUTE_CHANGE, api_rotate_token,
     .manages = true, .creates = true, .finish = api_add_token},
    {"revokeToken", "DELETE", PRINCIPAL "/tokens/{id}", ROUTE_CHANGE, api_revoke_token,
     .manages = true},
    {"rotateKey", "POST", "/v1/signing-key/rotate", ROUTE_CHANGE, api_rotate_key, .manages = true},
    {"listAudit", "GET", "/v1/audit", ROUTE_READ, api_list_audit, .manages = true,
     .query = PAGED "principal table column action denied since until "},
    {"followAudit", "GET", "/v1/audit/follow", ROUTE_READ, api_follow_audit, .manages = true,
     .query = "principal table column action denied since after wait "},

    {"grant", "POST", "/v1/grants", ROUTE_CHANGE, api_grant, .manages = true},
    {"listGrants", "GET", "/v1/grants", ROUTE_READ, api_list_grants, .manages = true,
     .query = PAGED "on role "},
    {"revoke", "POST", "/v1/grants/revoke", ROUTE_CHANGE, api_revoke, .manages = true},

    {"listPolicies", "GET", TABLE "/policies", ROUTE_READ, api_list_policies, .manages = true,
     .query = PAGED},
    {"putPolicy", "PUT", TABLE "/policies/{policy}", ROUTE_CHANGE, api_put_policy, .manages = true},
    {"getPolicy", "GET", TABLE "/policies/{policy}", ROUTE_READ, api_get_policy, .manages = true},
    {"dropPolicy", "DELETE", TABLE "/policies/{policy}", ROUTE_CHANGE, api_drop_policy,
     .manages = true},
    {"listMasks", "GET", TABLE "/masks", ROUTE_READ, api_list_masks, .manages = true},
    {"putMask", "PUT", TABLE "/masks/{column}", ROUTE_CHANGE, api_put_mask, .manages = true},
    {"dropMask", "DELETE", TABLE "/masks/{column}", ROUTE_CHANGE, api_drop_mask, .manages = true},
    {"putClasses", "PUT", TABLE "/classes/{column}", ROUTE_CHANGE, api_put_classes,
     .manages = true},

    {"listNamespacePolicies", "GET", NAMESPACE "/policies", ROUTE_READ, api_list_policies,
     .manages = true, .query = PAGED},
    {"putNamespacePolicy", "PUT", NAMESPACE "/policies/{policy}", ROUTE_CHANGE, api_put_policy,
     .manages = true},
    {"getNamespacePolicy", "GET", NAMESPACE "/policies/{policy}", ROUTE_READ, api_get_policy,
     .manages = true},
    {"dropNamespacePolicy", "DELETE", NAMESPACE "/policies/{policy}", ROUTE_CHANGE, api_drop_policy,
     .manages = true},
    {"exemptTable", "PUT", NAMESPACE "/policies/{policy}/exempt/{name}", ROUTE_CHANGE,
     api_exempt_table, .manages = true},
    {"endExemption", "DELETE", NAMESPACE "/policies/{policy}/exempt/{name}", ROUTE_CHANGE,
     api_end_exemption, .manages = true},
    {"endRowSecurity", "DELETE", NAMESPACE "/row-security", ROUTE_CHANGE, api_end_row_security,
     .manages = true},
    {"listClassMasks", "GET", NAMESPACE "/masks", ROUTE_READ, api_list_class_masks,
     .manages = true},
    {"putClassMask", "PUT", NAMESPACE "/masks/{class}", ROUTE_CHANGE, api_put_class_mask,
     .manages = true},
    {"dropClassMask", "DELETE", NAMESPACE "/masks/{class}", ROUTE_CHANGE, api_drop_class_mask,
     .manages = true},

    {"listRoles", "GET", "/v1/roles", ROUTE_READ, api_list_roles, .manages = true, .query = PAGED},
    {"putRole", "PUT", "/v1/roles/{role}", ROUTE_CHANGE, api_put_role, .manages = true},
    {"getRole", "GET", "/v1/roles/{role}", ROUTE_READ, api_get_role, .manages = true},
    {"dropRole", "DELETE", "/v1/roles/{role}", ROUTE_CHANGE, api_drop_role, .manages = true},
    {"listMembers", "GET", "/v1/roles/{role}/members", ROUTE_READ, api_list_members,
     .manages = true, .query = PAGED},

    {"explain", "GET", TABLE "/explain", ROUTE_READ, api_explain, .manages = true,
     .query = "principal "},
    {"listReaders", "GET", TABLE "/readers", ROUTE_READ, api_list_readers, .manages = true,
     .query = PAGED "column "},
    {"exportAccess", "GET", "/v1/access", ROUTE_READ, api_export_access, .manages = true},
    {"diffAccess", "POST", "/v1/access/diff", ROUTE_READ, api_diff_access, .manages = true,
     .query = "prune "},
    {"applyAccess", "POST", "/v1/access/apply", ROUTE_CHANGE, api_apply_access, .manages = true,
     .query = "prune "},

    {"getSharingProfile", "GET", "/v1/sharing-profile", ROUTE_READ, api_get_sharing_profile,
     .manages = true},
    {"listShares", "GET", SHARES, ROUTE_READ, api_list_shares, .query = LISTED},
    {"getShare", "GET", SHARES "/{share}", ROUTE_READ, api_get_share},
    {"listSharedSchemas", "GET", SHARES "/{share}/schemas", ROUTE_READ, api_list_shared_schemas,
     .query = LISTED},
    {"listSharedTables", "GET", SHARES "/{share}/schemas/{schema}/tables", ROUTE_READ,
     api_list_shared_tables, .query = LISTED},
    {"listAllSharedTables", "GET", SHARES "/{share}/all-tables", ROUTE_READ, api_list_shared_tables,
     .query = LISTED},
    {"getSharedTable", "GET", SHARED, ROUTE_READ, api_get_shared_version,
     .query = "startingTimestamp "},
    {"getSharedVersion", "GET", SHARED "/version", ROUTE_READ, api_get_shared_version,
     .query = "startingTimestamp "},
    {"getSharedMetadata", "GET", SHARED "/metadata", ROUTE_READ, api_get_shared_metadata,
     .query = "version timestamp "},
    {"querySharedTable", "POST", SHARED "/query", ROUTE_READ, api_query_shared_table},
    {"getSharedChanges", "GET", SHARED "/changes", ROUTE_READ, api_get_shared_changes,
     .query = "startingVersion startingTimestamp endingVersion endingTimestamp maxFiles "
              "includeHistoricalMetadata includeHistoricalProtocol "},

    {"health", "GET", "/healthz", ROUTE_PUBLIC, api_health, .is_everywhere = true},
    {"ready", "GET", "/readyz", ROUTE_PUBLIC, api_ready, .is_everywhere = true},
    {"metrics", "GET", "/metrics", ROUTE_PUBLIC, api_metrics, .is_everywhere = true},
    {"openapi", "GET", "/openapi.yaml", ROUTE_PUBLIC, api_openapi},
};

_Static_assert(COUNT_OF(routes) + ICEBERG_MAX_ROUTES < ROUTE_NUMBERS, "raise ROUTE_NUMBERS");

size_t route_number(const struct route *route)
{
    if (!route)
        return ROUTE_NUMBERS - 1;
    if ((uintptr_t)route - (uintptr_t)routes < sizeof(routes))
        return (size_t)(route - routes);
    return COUNT_OF(routes) + (size_t)(route - iceberg_routes);
}

const struct route *route_by_number(size_t number)
{
    if (number < COUNT_OF(routes))
        return &routes[number];
    number -= COUNT_OF(routes);
    return number < iceberg_route_count ? &iceberg_routes[number] : NULL;
}
