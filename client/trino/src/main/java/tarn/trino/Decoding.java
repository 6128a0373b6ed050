package tarn.trino;

import io.trino.parquet.GroupField;
import io.trino.parquet.ParquetTypeUtils;
import io.trino.parquet.PrimitiveField;
import io.trino.spi.type.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.io.ColumnIO;
import org.apache.parquet.io.GroupColumnIO;
import org.apache.parquet.io.PrimitiveColumnIO;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.Type.Repetition;
import tarn.client.Column;
import tarn.client.Field;

/**
 * How a column comes from one file, whose fields are found by the mapping and never by its names.
 *
 * @param field what to ask Trino's Parquet reader for; empty if there is nothing to read
 */
record Decoding(Optional<io.trino.parquet.Field> field, Recoder recoder) {

  /** A field of the file: what the server says that it holds, and where it lies. */
  record Stored(Field mapped, ColumnIO place) {
    Optional<Stored> childFor(Column wanted) {
      return mapped
          .childFor(wanted)
          .flatMap(
              child -> {
                String name = child.name().toLowerCase(Locale.ENGLISH); // as Trino has read it
                return Optional.ofNullable(
                        ParquetTypeUtils.lookupColumnByName((GroupColumnIO) place, name))
                    .map(found -> new Stored(child, found));
              });
    }

    boolean isAllNull() {
      return mapped.form().equals("null");
    }
  }

  /** Of a child of the table, or of a struct. */
  static Decoding ofMember(Column column, Stored parent) {
    Type type = Types.of(column);
    Stored stored = parent.childFor(column).orElse(null);
    if (stored == null || stored.isAllNull()) {
      Object value = stored == null ? Defaults.value(column) : null;
      return new Decoding(Optional.empty(), Recoder.constant(type, value));
    }
    return of(column, stored.mapped, stored.place);
  }

  /** In old files a list may be just a repeated field. */
  private static Decoding of(Column column, Field mapped, ColumnIO place) {
    return isRepeated(place) && !mapped.form().equals("null")
        ? repeated(place, value(column.children().getFirst(), mapped.children().getFirst(), place))
        : value(column, mapped, place);
  }

  private static Decoding value(Column column, Field mapped, ColumnIO place) {
    if (mapped.form().equals("null")) { // within a list or a map, whose lengths it holds
      Decoding shape = shapeOf(place);
      return new Decoding(
          shape.field, Recoder.leaf(shape.recoder.from(), Types.of(column), _ -> null));
    }
    return switch (column.type()) {
      case "struct" -> struct(column, new Stored(mapped, place));
      case "list" -> list(column.children().getFirst(), mapped.children().getFirst(), place);
      case "map" -> map(column.children(), mapped.children(), place);
      default -> leaf(place, Leaves.reading(column, mapped, primitive(place)));
    };
  }

  private static Decoding struct(Column column, Stored stored) {
    List<Decoding> parts = new ArrayList<>();
    column.children().forEach(child -> parts.add(ofMember(child, stored)));
    if (parts.stream().allMatch(part -> part.field.isEmpty())) {
      parts.add(shapeOfField(first(stored.place))); // only a field shows where the struct is NULL
    }
    return group(stored.place, parts, Recoder.struct(recoders(parts), column.children().size()));
  }

  /** By the rules of Parquet's LogicalTypes.md, as the server applies them. */
  private static Decoding list(Column element, Field mapped, ColumnIO place) {
    ColumnIO repeated = first(place);
    boolean wrapsElement =
        repeated instanceof GroupColumnIO entry
            && entry.getChildrenCount() == 1
            && !isRepeated(first(entry))
            && !entry.getName().equals("array")
            && !entry.getName().equals(place.getName() + "_tuple");
    Decoding items = value(element, mapped, wrapsElement ? first(repeated) : repeated);
    return group(place, List.of(items), Recoder.list(items.recoder));
  }

  private static Decoding map(List<Column> columns, List<Field> mapped, ColumnIO place) {
    GroupColumnIO entry = (GroupColumnIO) first(place);
    Decoding keys = of(columns.get(0), mapped.get(0), entry.getChild(0));
    Decoding values = of(columns.get(1), mapped.get(1), entry.getChild(1));
    return group(place, List.of(keys, values), Recoder.map(keys.recoder, values.recoder));
  }

  /** Reads one leaf of anything, for the sake of its levels. */
  private static Decoding shapeOf(ColumnIO place) {
    if (place instanceof PrimitiveColumnIO) {
      return leaf(place, Leaves.raw(primitive(place)));
    }
    List<Decoding> parts = List.of(shapeOfField(first(place)));
    return group(place, parts, Recoder.struct(recoders(parts), 1));
  }

  private static Decoding shapeOfField(ColumnIO place) {
    return isRepeated(place) ? repeated(place, shapeOf(place)) : shapeOf(place);
  }

  private static Decoding repeated(ColumnIO place, Decoding items) {
    Recoder recoder = Recoder.list(items.recoder);
    int repetition = place.getRepetitionLevel() - 1;
    int definition = place.getDefinitionLevel() - 1;
    return new Decoding(
        Optional.of(
            new GroupField(recoder.from(), repetition, definition, true, List.of(items.field))),
        recoder);
  }

  private static Decoding group(ColumnIO place, List<Decoding> parts, Recoder recoder) {
    return new Decoding(
        Optional.of(
            new GroupField(
                recoder.from(),
                place.getRepetitionLevel(),
                place.getDefinitionLevel(),
                isRequired(place),
                parts.stream().map(Decoding::field).toList())),
        recoder);
  }

  private static Decoding leaf(ColumnIO place, Leaves.Reading reading) {
    ColumnDescriptor descriptor =
        new ColumnDescriptor(
            place.getFieldPath(),
            reading.type(),
            place.getRepetitionLevel(),
            place.getDefinitionLevel());
    int id = ((PrimitiveColumnIO) place).getId();
    return new Decoding(
        Optional.of(
            new PrimitiveField(reading.recoder().from(), isRequired(place), descriptor, id)),
        reading.recoder());
  }

  private static List<Recoder> recoders(List<Decoding> parts) {
    return parts.stream().map(Decoding::recoder).toList();
  }

  private static ColumnIO first(ColumnIO group) {
    return ((GroupColumnIO) group).getChild(0);
  }

  private static PrimitiveType primitive(ColumnIO place) {
    return place.getType().asPrimitiveType();
  }

  private static boolean isRepeated(ColumnIO place) {
    return place.getType().isRepetition(Repetition.REPEATED);
  }

  private static boolean isRequired(ColumnIO place) {
    return !place.getType().isRepetition(Repetition.OPTIONAL);
  }
}
