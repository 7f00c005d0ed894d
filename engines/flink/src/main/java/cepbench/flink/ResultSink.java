package cepbench.flink;

import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;
import org.apache.flink.runtime.event.WatermarkEvent;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/** Sends the rows of one output to the wrapper. It is an operator because a Sink does not see {@link Markers}. */
final class ResultSink extends AbstractStreamOperator<Void> implements OneInputStreamOperator<Row, Void> {
    private static final long serialVersionUID = 1;

    private final Link link;
    private final int role;
    private transient Socket socket;
    private transient DataOutputStream out;

    ResultSink(Link link, int role) {
        this.link = link;
        this.role = role;
    }

    @Override
    public void open() throws IOException {
        socket = link.connect(role);
        out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream(), 1 << 16));
    }

    /** A result cannot be taken back, so an updating query gives each new version of a row and no retractions. */
    @Override
    public void processElement(StreamRecord<Row> element) throws IOException {
        Row row = element.getValue();
        if (row.getKind() == RowKind.INSERT || row.getKind() == RowKind.UPDATE_AFTER) {
            out.write(Rows.ROW);
            Rows.write(out, row);
        }
    }

    @Override
    public void processWatermark(WatermarkEvent marker) throws IOException {
        mark(Markers.value(marker));
    }

    /** Only an output that reads no events ends, such as one whose condition the planner found to be never true. */
    @Override
    public void finish() throws IOException {
        mark(Long.MAX_VALUE);
    }

    private void mark(long marker) throws IOException {
        out.write(Rows.MARKER);
        out.writeLong(marker);
        out.flush();
    }

    @Override
    public void close() throws Exception {
        super.close();
        if (socket != null) {
            socket.close();
        }
    }
}
