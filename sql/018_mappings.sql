-- Correcting a file's mapping, as server/plan/review.h describes.

-- An erasure may have replaced the object meanwhile, and the copy has a mapping of its own.
CREATE FUNCTION remap_file(of_table integer, of_ordinal bigint, of_object bytea, new_mapping integer)
RETURNS void LANGUAGE sql AS $$
    UPDATE files SET mapping_id = new_mapping
    WHERE table_id = of_table AND ordinal = of_ordinal AND object = of_object
$$;
