package cepbench.flink;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.data.RowData;

/**
 * One Publish on its way from the wrapper to a job's source.
 *
 * @param rows serialised rows of the {@link EventTable}
 * @param watermark the watermark that follows those rows, or {@link Long#MIN_VALUE}
 * @param marker see {@link Markers}
 */
record Frame(byte[] rows, long watermark, long marker) {
    /** Writes frames, each in one call, so that a small one is one packet. */
    static final class Writer {
        private static final int HEADER = 2 * Long.BYTES + Integer.BYTES;

        private final DataOutputSerializer buffer = new DataOutputSerializer(4096);
        private final TypeSerializer<RowData> serializer;
        private final OutputStream out;

        Writer(TypeSerializer<RowData> serializer, OutputStream out) {
            this.serializer = serializer;
            this.out = out;
        }

        void write(List<RowData> rows, long watermark, long marker) throws IOException {
            buffer.clear();
            buffer.writeLong(watermark);
            buffer.writeLong(marker);
            buffer.writeInt(0);
            for (RowData row : rows) {
                serializer.serialize(row, buffer);
            }
            buffer.writeIntUnsafe(buffer.length() - HEADER, HEADER - Integer.BYTES);
            out.write(buffer.getSharedBuffer(), 0, buffer.length());
        }
    }

    static Frame read(DataInputStream in) throws IOException {
        long watermark = in.readLong();
        long marker = in.readLong();
        byte[] rows = new byte[in.readInt()];
        in.readFully(rows);
        return new Frame(rows, watermark, marker);
    }
}
