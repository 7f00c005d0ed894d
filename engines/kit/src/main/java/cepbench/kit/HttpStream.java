package cepbench.kit;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/**
 * HTTP/1.1 messages on one blocking socket, for either side. The JDK's own server and client pass each message
 * between threads and write its head and body apart, which would be measured as the engine's latency.
 */
final class HttpStream {
    static final int MAX_BODY = 16 << 20;
    private static final int MAX_HEAD = 64 << 10;
    private static final int KEEP_BODY = 1 << 20;

    /** A message's first line, split in three, and its headers by lower-case name. */
    record Head(String[] line, Map<String, String> headers) {
        String get(String name) {
            return headers.getOrDefault(name, "");
        }

        boolean hasFraming() {
            return headers.containsKey("content-length") || headers.containsKey("transfer-encoding");
        }

        boolean hasBody() {
            return hasFraming() && !"0".equals(get("content-length"));
        }

        /** Whether the sender takes no further message on this connection. */
        boolean isLast() {
            return "HTTP/1.0".equals(line[0]) || "HTTP/1.0".equals(line[2])
                    || get("connection").toLowerCase(Locale.ROOT).contains("close");
        }
    }

    /** A body past {@link #MAX_BODY}. */
    static final class TooLargeException extends ProtocolException {
        private static final long serialVersionUID = 1;
    }

    private final InputStream in;
    private final OutputStream out;
    private final byte[] buffer = new byte[16 << 10];
    private int at;
    private int end;
    private int headBudget;
    private byte[] body = new byte[0];
    private int length;

    HttpStream(Socket socket) throws IOException {
        socket.setTcpNoDelay(true);
        in = socket.getInputStream();
        out = socket.getOutputStream();
    }

    /** Sends both parts in one write. The head ends with its last header's line break. */
    void write(String head, byte[] content) throws IOException {
        byte[] start = (head + "\r\n").getBytes(StandardCharsets.UTF_8);
        byte[] message = Arrays.copyOf(start, start.length + content.length);
        System.arraycopy(content, 0, message, start.length, content.length);
        out.write(message);
    }

    Head readHead() throws IOException {
        if (body.length > KEEP_BODY) {
            body = new byte[0]; // or one large message would count as live heap for ever
        }
        headBudget = MAX_HEAD;
        String first = readLine();
        while (first.isEmpty()) {
            first = readLine();
        }
        String[] line = Arrays.copyOf(first.split(" ", 3), 3);
        if (line[1] == null) {
            throw new ProtocolException("the first line is not HTTP");
        }
        return new Head(line, readHeaders());
    }

    private Map<String, String> readHeaders() throws IOException {
        Map<String, String> headers = new HashMap<>();
        for (String line = readLine(); !line.isEmpty(); line = readLine()) {
            int colon = line.indexOf(':');
            if (colon < 1 || line.lastIndexOf(' ', colon) >= 0) {
                throw new ProtocolException("a header has no valid name");
            }
            headers.merge(line.substring(0, colon).toLowerCase(Locale.ROOT), line.substring(colon + 1).trim(),
                    (a, b) -> a + "," + b);
        }
        return headers;
    }

    /** Refuses a declared length that is past the limit, before any of the body is read. */
    static void checkLength(Head head) throws ProtocolException {
        if (head.headers().containsKey("content-length") && size(head.get("content-length"), 10) > MAX_BODY) {
            throw new TooLargeException();
        }
    }

    /** Reads the body into {@link #body}, and returns its length. */
    int readBody(Head head) throws IOException {
        length = 0;
        if (head.headers().containsKey("transfer-encoding")) {
            if (!"chunked".equalsIgnoreCase(head.get("transfer-encoding"))
                    || head.headers().containsKey("content-length")) {
                throw new ProtocolException("the only Transfer-Encoding is chunked, without a Content-Length");
            }
            readChunks();
        } else if (head.hasFraming()) {
            readBytes(size(head.get("content-length"), 10));
        }
        return length;
    }

    /** Valid until the next message is read. */
    byte[] body() {
        return body;
    }

    private void readChunks() throws IOException {
        while (true) {
            headBudget = MAX_HEAD;
            long size = size(readLine().split(";", 2)[0].trim(), 16);
            if (size == 0) {
                readHeaders();
                return;
            }
            readBytes(size);
            if (!readLine().isEmpty()) {
                throw new ProtocolException("a chunk is longer than its size");
            }
        }
    }

    private static long size(String text, int radix) throws ProtocolException {
        try {
            long size = Long.parseLong(text, radix);
            if (size >= 0) {
                return size;
            }
        } catch (NumberFormatException e) {
            throw new ProtocolException("a length is not a number");
        }
        throw new ProtocolException("a length is negative");
    }

    private void readBytes(long count) throws IOException {
        if (count > MAX_BODY - length) {
            throw new TooLargeException();
        }
        int stop = length + (int) count;
        if (stop > body.length) {
            body = Arrays.copyOf(body, Math.min(Math.max(stop, 2 * body.length), MAX_BODY));
        }
        int buffered = Math.min(end - at, stop - length);
        System.arraycopy(buffer, at, body, length, buffered);
        at += buffered;
        length += buffered;
        length += in.readNBytes(body, length, stop - length);
        if (length < stop) {
            throw new EOFException();
        }
    }

    private String readLine() throws IOException {
        String line = "";
        while (true) {
            int start = at;
            while (at < end && buffer[at] != '\n') {
                at++;
            }
            headBudget -= at - start + 1;
            if (headBudget < 0) {
                throw new ProtocolException("the headers are longer than the limit of 64 KiB");
            }
            line = line.concat(new String(buffer, start, at - start, StandardCharsets.ISO_8859_1));
            if (at < end) {
                at++;
                return line.endsWith("\r") ? line.substring(0, line.length() - 1) : line;
            }
            at = 0;
            end = in.read(buffer);
            if (end < 0) {
                throw new EOFException();
            }
        }
    }

    /** Reads on until the peer stops or the {@link Clock} passes the deadline. */
    void discard(long deadline) throws IOException {
        int count = 0;
        while (count >= 0 && Clock.now() < deadline) {
            count = in.read(buffer);
        }
    }
}
