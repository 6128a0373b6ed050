package tarn.trino;

import io.trino.spi.block.ArrayBlockBuilder;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.MapBlockBuilder;
import io.trino.spi.block.RowBlockBuilder;
import io.trino.spi.block.SqlMap;
import io.trino.spi.block.SqlRow;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.MapType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeUtils;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Turns values of one type into another's, one at a time. That is slow, and is only for a column
 * that Trino's Parquet code cannot read or write as it is.
 *
 * @param copier of a value that is not NULL; or null, if blocks can be passed on unchanged
 */
record Recoder(Type from, Type to, Copier copier) {
  interface Copier {
    void copy(Block source, int position, BlockBuilder target);
  }

  static Recoder same(Type type) {
    return new Recoder(type, type, null);
  }

  static Recoder leaf(Type from, Type to, UnaryOperator<Object> convert) {
    return new Recoder(
        from,
        to,
        (source, position, target) -> {
          Object value = TypeUtils.readNativeValue(from, source, position);
          TypeUtils.writeNativeValue(to, target, convert.apply(value));
        });
  }

  /** For a field that is read as NULL because the file lacks it. */
  static Recoder constant(Type type, Object value) {
    return value == null ? same(type) : new Recoder(type, type, new Constant(type, value));
  }

  private record Constant(Type type, Object value) implements Copier {
    @Override
    public void copy(Block source, int position, BlockBuilder target) {
      TypeUtils.writeNativeValue(type, target, value);
    }
  }

  static Recoder list(Recoder element) {
    ArrayType from = new ArrayType(element.from);
    return nested(
        List.of(element),
        from,
        new ArrayType(element.to),
        (source, position, target) -> {
          Block items = from.getObject(source, position);
          ((ArrayBlockBuilder) target)
              .buildEntry(
                  copies -> {
                    for (int i = 0; i < items.getPositionCount(); i++) {
                      element.copy(items, i, copies);
                    }
                  });
        });
  }

  static Recoder map(Recoder key, Recoder value) {
    MapType from = Types.map(key.from, value.from);
    return nested(
        List.of(key, value),
        from,
        Types.map(key.to, value.to),
        (source, position, target) -> {
          SqlMap map = from.getObject(source, position);
          ((MapBlockBuilder) target)
              .buildEntry(
                  (keys, values) -> {
                    for (int i = 0; i < map.getSize(); i++) {
                      key.copy(map.getRawKeyBlock(), map.getRawOffset() + i, keys);
                      value.copy(map.getRawValueBlock(), map.getRawOffset() + i, values);
                    }
                  });
        });
  }

  /** Any of the parts after the first {@code kept} are dropped. */
  static Recoder struct(List<Recoder> parts, int kept) {
    RowType from = RowType.anonymous(parts.stream().map(Recoder::from).toList());
    RowType to = RowType.anonymous(parts.stream().limit(kept).map(Recoder::to).toList());
    Copier copier =
        (source, position, target) -> {
          SqlRow row = from.getObject(source, position);
          ((RowBlockBuilder) target)
              .buildEntry(
                  fields -> {
                    for (int i = 0; i < kept; i++) {
                      parts.get(i).copy(row.getRawFieldBlock(i), row.getRawIndex(), fields.get(i));
                    }
                  });
        };
    return kept < parts.size() ? new Recoder(from, to, copier) : nested(parts, from, to, copier);
  }

  private static Recoder nested(List<Recoder> parts, Type from, Type to, Copier copier) {
    return new Recoder(from, to, parts.stream().allMatch(p -> p.copier == null) ? null : copier);
  }

  Block apply(Block source) {
    if (copier == null) {
      return source;
    }
    BlockBuilder target = to.createBlockBuilder(null, source.getPositionCount());
    for (int position = 0; position < source.getPositionCount(); position++) {
      copy(source, position, target);
    }
    return target.build();
  }

  private void copy(Block source, int position, BlockBuilder target) {
    if (copier == null) {
      target.appendBlockRange(source, position, 1);
    } else if (source.isNull(position) && !(copier instanceof Constant)) {
      target.appendNull();
    } else {
      copier.copy(source, position, target);
    }
  }
}
