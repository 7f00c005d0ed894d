package cepbench.kit;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The fast decoder: it reads a valid Publish in the canonical form straight from its bytes. It gives up on
 * anything else, mistakes included, so that only the general parser decides what is wrong with a message.
 */
final class CanonicalPublish {
    private static final byte[] START = ascii(Soap.V11.start() + "<Publish xmlns=\"" + Soap.CONTRACT + "\">");
    private static final byte[] END = ascii("</Publish>" + Soap.END);
    private static final Tag PUBLISHER = new Tag("publisher");
    private static final Tag BATCH = new Tag("batch");
    private static final Tag EVENT = new Tag("event");
    private static final Tag TYPE = new Tag("type");
    private static final Tag ID = new Tag("id");
    private static final Tag TIME = new Tag("time");
    private static final Tag SEQ = new Tag("seq");
    private static final Tag FIELD = new Tag("field");
    private static final Tag NAME = new Tag("name");
    private static final Tag VALUE = new Tag("value");
    private static final Tag COMPLETE_THROUGH = new Tag("completeThrough");
    private static final Tag LATENESS = new Tag("lateness");

    private record Tag(byte[] open, byte[] close) {
        Tag(String name) {
            this(ascii("<" + name + ">"), ascii("</" + name + ">"));
        }
    }

    private final byte[] in;
    private final int end;
    private int at;
    private boolean failed;

    private CanonicalPublish(byte[] in, int end) {
        this.in = in;
        this.end = end;
    }

    /** Returns null if the general parser must read the message. */
    static Publish decode(byte[] body, int length) {
        return new CanonicalPublish(body, length).publish();
    }

    private Publish publish() {
        if (!take(START)) {
            return null;
        }
        String publisher = text(PUBLISHER);
        long batch = number(BATCH, 1, Long.MAX_VALUE, 0);
        List<Event> events = new ArrayList<>();
        while (!failed && events.size() < Publish.MAX_EVENTS && take(EVENT.open)) {
            events.add(event());
        }
        long completeThrough = number(COMPLETE_THROUGH, 0, Publish.MAX_SEQ, Event.NO_TIME);
        long lateness = number(LATENESS, 0, Publish.MAX_TIME, Batch.IN_ORDER);
        expect(END);
        if (failed || at != end || (publisher == null) != (batch == 0)) {
            return null;
        }
        return new Publish(publisher, batch, events, completeThrough, lateness);
    }

    private Event event() {
        String type = text(TYPE);
        String id = text(ID);
        long time = number(TIME, 0, Publish.MAX_TIME, Event.NO_TIME);
        long seq = number(SEQ, 1, Publish.MAX_SEQ, 0);
        List<Field> fields = new ArrayList<>();
        while (!failed && take(FIELD.open)) {
            String name = text(NAME);
            String value = text(VALUE);
            expect(FIELD.close);
            failed |= name == null;
            fields.add(new Field(name, value == null ? "" : value));
        }
        expect(EVENT.close);
        failed |= type == null;
        return new Event(type, id, time, seq, fields);
    }

    private boolean take(byte[] literal) {
        int stop = at + literal.length;
        if (stop > end || !Arrays.equals(in, at, stop, literal, 0, literal.length)) {
            return false;
        }
        at = stop;
        return true;
    }

    private void expect(byte[] literal) {
        failed |= !take(literal);
    }

    private long number(Tag tag, long min, long max, long absent) {
        if (!take(tag.open)) {
            return absent;
        }
        int start = at;
        int stop = Math.min(end, at + 18); // 18 digits cannot overflow
        long value = 0;
        while (at < stop && in[at] >= '0' && in[at] <= '9') {
            value = value * 10 + in[at++] - '0';
        }
        failed |= at == start || value < min || value > max;
        expect(tag.close);
        return value;
    }

    /** Returns null for an absent or empty element. */
    private String text(Tag tag) {
        if (!take(tag.open)) {
            return null;
        }
        int start = at;
        int stop = at;
        boolean plain = true;
        for (; stop < end && in[stop] != '<'; stop++) {
            byte b = in[stop]; // negative outside ASCII
            plain &= b >= ' ' && b != '&' && b != '>';
        }
        at = stop;
        expect(tag.close);
        if (stop == start) {
            return null;
        }
        return plain ? new String(in, start, stop - start, StandardCharsets.ISO_8859_1)
                : unescape(new String(in, start, stop - start, StandardCharsets.UTF_8));
    }

    private String unescape(String raw) {
        failed |= raw.contains("]]>");
        StringBuilder out = new StringBuilder(raw.length());
        for (int i = 0; i < raw.length() && !failed;) {
            int c = raw.codePointAt(i);
            if (c == '&') {
                int semicolon = raw.indexOf(';', i);
                c = semicolon < 0 ? -1 : reference(raw.substring(i + 1, semicolon));
                i = semicolon + 1;
            } else {
                // XML turns a bare CR into LF, and U+FFFD may stand for bytes that are not UTF-8.
                failed = c == '\r' || c == 0xFFFD;
                i += Character.charCount(c);
            }
            failed |= !XmlWriter.isXml(c);
            out.appendCodePoint(failed ? ' ' : c);
        }
        return out.toString();
    }

    /** The character that a reference stands for, or -1. */
    private static int reference(String name) {
        return switch (name) {
            case "lt" -> '<';
            case "gt" -> '>';
            case "amp" -> '&';
            case "quot" -> '"';
            case "apos" -> '\'';
            default -> name.startsWith("#x") ? code(name, 2, 16) : name.startsWith("#") ? code(name, 1, 10) : -1;
        };
    }

    private static int code(String name, int from, int radix) {
        int code = 0;
        for (int i = from; i < name.length(); i++) {
            int digit = name.charAt(i) < 128 ? Character.digit(name.charAt(i), radix) : -1;
            if (digit < 0 || code > Character.MAX_CODE_POINT) {
                return -1;
            }
            code = code * radix + digit;
        }
        return code;
    }

    private static byte[] ascii(String text) {
        return text.getBytes(StandardCharsets.US_ASCII);
    }
}
