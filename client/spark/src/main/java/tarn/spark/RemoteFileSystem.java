package tarn.spark;

import java.io.EOFException;
import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FilterFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import tarn.client.RemoteFile;

/**
 * Spark's Parquet reader takes only a Hadoop path. This file system has one path, to the file that
 * its configuration holds, so no URL is ever in a message that quotes a path.
 */
final class RemoteFileSystem extends FilterFileSystem {
  static final Path PATH = new Path("tarn:///file");

  /** Hadoop copies any other kind of configuration, and would lose the file. */
  private static final class Holder extends JobConf {
    final RemoteFile file;

    Holder(RemoteFile file) {
      super(false);
      this.file = file;
    }
  }

  private RemoteFile file;

  static Configuration holding(RemoteFile file) {
    Configuration settings = new Holder(file);
    settings.setClassLoader(RemoteFileSystem.class.getClassLoader());
    settings.set("fs.tarn.impl", RemoteFileSystem.class.getName());
    settings.setBoolean("fs.tarn.impl.disable.cache", true);
    return settings;
  }

  @Override
  public void initialize(URI uri, Configuration settings) {
    file = ((Holder) settings).file;
  }

  @Override
  public FileStatus getFileStatus(Path path) {
    return new FileStatus(file.size(), false, 1, file.size(), 0, path);
  }

  @Override
  public FSDataInputStream open(Path path) {
    return new FSDataInputStream(new Input(file));
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) {
    return open(path);
  }

  private static final class Input extends FSInputStream {
    private final RemoteFile file;
    private long position;

    Input(RemoteFile file) {
      this.file = file;
    }

    @Override
    public void seek(long target) throws EOFException {
      if (target < 0 || target > file.size()) {
        throw new EOFException("the file's footer points outside it");
      }
      position = target;
    }

    @Override
    public long getPos() {
      return position;
    }

    @Override
    public boolean seekToNewSource(long target) {
      return false;
    }

    @Override
    public int read() {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] target, int offset, int length) {
      int count = (int) Math.min(length, file.size() - position);
      if (count == 0) {
        return length == 0 ? 0 : -1;
      }
      file.read(position, target, offset, count);
      position += count;
      return count;
    }
  }
}
