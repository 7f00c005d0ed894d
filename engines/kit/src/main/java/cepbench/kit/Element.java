package cepbench.kit;

import java.util.ArrayList;
import java.util.List;
import javax.xml.namespace.QName;

/** An element of a request, with the checks that the schema asks for. Each failure names the element. */
final class Element {
    private final QName name;
    private final boolean nil;
    private final boolean mustUnderstand;
    private List<Element> children = List.of();
    private StringBuilder text;

    Element(QName name, boolean nil, boolean mustUnderstand) {
        this.name = name;
        this.nil = nil;
        this.mustUnderstand = mustUnderstand;
    }

    void add(Element child) {
        if (children.isEmpty()) {
            children = new ArrayList<>(4);
        }
        children.add(child);
    }

    void append(String more) {
        if (text == null) {
            text = new StringBuilder(more.length());
        }
        text.append(more);
    }

    String name() {
        return name.getLocalPart();
    }

    String namespace() {
        return name.getNamespaceURI();
    }

    /** The name for a message: with its namespace, unless that is the contract's. */
    String fullName() {
        if (Soap.CONTRACT.equals(namespace())) {
            return Fault.quote(name());
        }
        return Fault.quote(name())
                + (namespace().isEmpty() ? " in no namespace" : " in the namespace " + Fault.quote(namespace()));
    }

    boolean mustUnderstand() {
        return mustUnderstand;
    }

    List<Element> children() {
        return children;
    }

    /** Refuses text, and any child but these. */
    Element only(String... names) throws Fault {
        for (Element child : children) {
            if (!Soap.CONTRACT.equals(child.namespace()) || !List.of(names).contains(child.name())) {
                throw Fault.client("unknown element " + child.fullName() + " in " + name());
            }
        }
        if (text != null && !text.toString().isBlank()) {
            throw Fault.client(name() + " takes elements, not the text " + Fault.quote(text.toString().strip()));
        }
        return this;
    }

    /** The children of that name, without the nil ones. */
    List<Element> all(String child) {
        return children.stream().filter(c -> c.name().equals(child) && !c.nil).toList();
    }

    List<String> strings(String child) throws Fault {
        List<String> values = new ArrayList<>();
        for (Element element : all(child)) {
            values.add(element.text());
        }
        return values;
    }

    /** The text of an optional child, or null if it is absent. */
    String optional(String child) throws Fault {
        Element found = null;
        for (Element element : children) {
            if (element.name().equals(child)) {
                if (found != null) {
                    throw Fault.client("repeated element \"" + child + "\" in " + name());
                }
                found = element;
            }
        }
        return found == null || found.nil ? null : found.text();
    }

    /** The text of an optional child, or null if it is absent or empty. */
    String nonEmpty(String child) throws Fault {
        String value = optional(child);
        return value == null || value.isEmpty() ? null : value;
    }

    String required(String child) throws Fault {
        String value = nonEmpty(child);
        if (value == null) {
            throw Fault.client("missing or empty element \"" + child + "\" in " + name());
        }
        return value;
    }

    long number(String child, long min, long max, long absent) throws Fault {
        String value = optional(child);
        if (value == null) {
            return absent;
        }
        if (FieldType.INT.parse(value.trim()) instanceof Long n && n >= min && n <= max) {
            return n;
        }
        throw Fault.client("element \"" + child + "\" in " + name() + " is " + Fault.quote(value)
                + "; it must be a whole number from " + min + " to " + max);
    }

    boolean flag(String child) throws Fault {
        String value = optional(child);
        return switch (value == null ? "false" : value.trim()) {
            case "true", "1" -> true;
            case "false", "0" -> false;
            default -> throw Fault.client("element \"" + child + "\" in " + name() + " is " + Fault.quote(value)
                    + "; it must be true or false");
        };
    }

    private String text() throws Fault {
        if (!children.isEmpty()) {
            throw Fault.client("unknown element " + children.get(0).fullName() + " in " + name());
        }
        return text == null ? "" : text.toString();
    }
}
