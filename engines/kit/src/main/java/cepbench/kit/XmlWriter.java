package cepbench.kit;

import java.nio.charset.StandardCharsets;
import java.util.List;

/** Builds a message in the contract's canonical form. One is reused for a connection's messages. */
final class XmlWriter {
    private final StringBuilder out = new StringBuilder();

    XmlWriter clear() {
        out.setLength(0);
        return this;
    }

    /** Starts the envelope and the contract's element inside it. */
    XmlWriter startMessage(Soap soap, String name) {
        out.append(soap.start()).append('<').append(name).append(" xmlns=\"" + Soap.CONTRACT + "\">");
        return this;
    }

    XmlWriter endMessage(String name) {
        return close(name).raw(Soap.END);
    }

    XmlWriter raw(String markup) {
        out.append(markup);
        return this;
    }

    XmlWriter open(String name) {
        out.append('<').append(name).append('>');
        return this;
    }

    XmlWriter close(String name) {
        out.append("</").append(name).append('>');
        return this;
    }

    /** Writes nothing for null. */
    XmlWriter element(String name, String value) {
        return value == null ? this : open(name).text(value).close(name);
    }

    XmlWriter element(String name, long value) {
        open(name);
        out.append(value);
        return close(name);
    }

    XmlWriter fields(String name, List<Field> fields) {
        for (Field field : fields) {
            open(name).element("name", field.name()).element("value", field.value()).close(name);
        }
        return this;
    }

    /** Escapes text. A character that XML cannot carry becomes U+FFFD. */
    XmlWriter text(String text) {
        int plain = 0;
        while (plain < text.length() && isPlain(text.charAt(plain))) {
            plain++;
        }
        if (plain == text.length()) {
            out.append(text);
        } else {
            text.codePoints().forEach(this::escape);
        }
        return this;
    }

    private static boolean isPlain(char c) {
        return c >= ' ' && c < 0xD800 && c != '<' && c != '>' && c != '&' && c != '"';
    }

    private void escape(int c) {
        switch (c) {
            case '<' -> out.append("&lt;");
            case '>' -> out.append("&gt;");
            case '&' -> out.append("&amp;");
            case '"', '\r' -> out.append("&#").append(c).append(';');
            default -> out.appendCodePoint(isXml(c) ? c : 0xFFFD);
        }
    }

    /** Whether XML 1.0 allows the code point. */
    static boolean isXml(int c) {
        return c >= ' ' && c < 0xD800 || c == '\t' || c == '\n' || c == '\r'
                || c >= 0xE000 && c <= 0xFFFD || c >= 0x10000 && c <= Character.MAX_CODE_POINT;
    }

    /** The length so far, in UTF-16 units. */
    int length() {
        return out.length();
    }

    byte[] bytes() {
        return out.toString().getBytes(StandardCharsets.UTF_8);
    }
}
