package tarn.trino;

import static io.trino.spi.type.VarcharType.VARCHAR;

import io.airlift.slice.Slices;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.RowBlock;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.type.TypeUtils;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import tarn.client.Column;

/** The columns that a scan wants, from those that the Parquet reader gives. Each is read once. */
final class Outputs {
  private final List<io.trino.parquet.Column> fields = new ArrayList<>();
  private final List<Recoder> recoders = new ArrayList<>();
  private final List<Function<Lazy, Block>> outputs = new ArrayList<>();

  Outputs(Column root, List<ColumnRef> wanted, Decoding.Stored file, String fileId) {
    List<List<String>> paths =
        wanted.stream().map(ColumnRef::path).filter(path -> !path.isEmpty()).toList();
    Column needed = prune(root, paths);
    List<Function<Lazy, Block>> bases = needed.children().stream().map(c -> base(c, file)).toList();
    for (ColumnRef ref : wanted) {
      outputs.add(ref.path().isEmpty() ? rowId(fileId) : reach(needed, bases, ref.path()));
    }
  }

  List<io.trino.parquet.Column> fields() {
    return fields;
  }

  /** The last of the page's channels has the rows' positions. */
  SourcePage of(SourcePage read, String table) {
    return new Lazy(read, table);
  }

  /** Leaves the parts of a struct that the paths lead into. */
  private static Column prune(Column struct, List<List<String>> paths) {
    if (paths.contains(List.of())) {
      return struct;
    }
    Map<String, List<List<String>>> below =
        paths.stream()
            .collect(
                Collectors.groupingBy(
                    List::getFirst,
                    Collectors.mapping(path -> path.subList(1, path.size()), Collectors.toList())));
    return struct.withChildren(
        struct.children().stream()
            .filter(child -> below.containsKey(child.name()))
            .map(child -> prune(child, below.get(child.name())))
            .toList());
  }

  private Function<Lazy, Block> base(Column column, Decoding.Stored file) {
    Decoding decoding = Decoding.ofMember(column, file);
    if (decoding.field().isEmpty()) {
      Block value = decoding.recoder().apply(Types.of(column).createNullBlock());
      return page -> RunLengthEncodedBlock.create(value, page.getPositionCount());
    }
    int channel = fields.size();
    fields.add(new io.trino.parquet.Column(column.name(), decoding.field().get()));
    recoders.add(decoding.recoder());
    return page -> page.decoded(channel);
  }

  private static Function<Lazy, Block> reach(
      Column needed, List<Function<Lazy, Block>> bases, List<String> path) {
    Function<Lazy, Block> output = null;
    Column parent = needed;
    for (String name : path) {
      int index = parent.children().stream().map(Column::name).toList().indexOf(name);
      output =
          output == null
              ? bases.get(index)
              : output.andThen(row -> RowBlock.getRowFieldsFromBlock(row).get(index));
      parent = parent.children().get(index);
    }
    return output;
  }

  private Function<Lazy, Block> rowId(String fileId) {
    Block id = TypeUtils.writeNativeValue(VARCHAR, Slices.utf8Slice(fileId));
    return page -> {
      int count = page.getPositionCount();
      Block[] parts = {RunLengthEncodedBlock.create(id, count), page.read.getBlock(fields.size())};
      return RowBlock.fromFieldBlocks(count, parts);
    };
  }

  /** A column is fetched and decoded only if some row gets as far as needing it. */
  private final class Lazy implements SourcePage {
    private final SourcePage read;
    private final String table;
    private final Block[] decoded = new Block[fields.size()];

    Lazy(SourcePage read, String table) {
      this.read = read;
      this.table = table;
    }

    Block decoded(int channel) {
      if (decoded[channel] == null) {
        decoded[channel] = recoders.get(channel).apply(read.getBlock(channel));
      }
      return decoded[channel];
    }

    @Override
    public Block getBlock(int channel) {
      try {
        return outputs.get(channel).apply(this);
      } catch (RuntimeException e) {
        throw Errors.ofFile(table, e);
      }
    }

    @Override
    public Page getPage() {
      return getColumns(IntStream.range(0, outputs.size()).toArray());
    }

    @Override
    public void selectPositions(int[] positions, int offset, int size) {
      read.selectPositions(positions, offset, size);
      Arrays.fill(decoded, null);
    }

    @Override
    public int getPositionCount() {
      return read.getPositionCount();
    }

    @Override
    public int getChannelCount() {
      return outputs.size();
    }

    @Override
    public long getSizeInBytes() {
      return read.getSizeInBytes();
    }

    @Override
    public long getRetainedSizeInBytes() {
      return read.getRetainedSizeInBytes();
    }

    @Override
    public void retainedBytesForEachPart(ObjLongConsumer<Object> consumer) {
      read.retainedBytesForEachPart(consumer);
    }
  }
}
