package cepbench.kit;

import java.util.ArrayList;
import java.util.List;

/**
 * A decoded Publish request.
 *
 * @param publisher null for none, and then batch is 0
 * @param events a missing time is {@link Event#NO_TIME}, and a missing seq 0
 * @param lateness as in {@link Batch}
 */
record Publish(String publisher, long batch, List<Event> events, long completeThrough, long lateness) {
    static final int MAX_EVENTS = 10_000;
    static final long MAX_TIME = 253_402_300_799_999L;
    static final long MAX_SEQ = 1L << 53;

    Publish(String publisher, long batch, List<Event> events, long completeThrough) {
        this(publisher, batch, events, completeThrough, Batch.IN_ORDER);
    }

    static Publish from(Element request) throws Fault {
        request.only("publisher", "batch", "event", "completeThrough", "lateness");
        String publisher = request.nonEmpty("publisher");
        long batch = request.number("batch", 1, Long.MAX_VALUE, 0);
        if ((publisher == null) != (batch == 0)) {
            throw Fault.client("Publish takes both publisher and batch, or neither");
        }
        List<Element> elements = request.all("event");
        if (elements.size() > MAX_EVENTS) {
            throw Fault.client("the message has " + elements.size() + " events; the limit is 10,000 events");
        }
        List<Event> events = new ArrayList<>(elements.size());
        for (Element element : elements) {
            try {
                events.add(event(element));
            } catch (Fault e) {
                throw Fault.client("event " + (events.size() + 1) + ": " + e.getMessage());
            }
        }
        return new Publish(publisher, batch, events, request.number("completeThrough", 0, MAX_SEQ, Event.NO_TIME),
                request.number("lateness", 0, MAX_TIME, Batch.IN_ORDER));
    }

    private static Event event(Element event) throws Fault {
        event.only("type", "id", "time", "seq", "field");
        List<Field> fields = new ArrayList<>();
        for (Element field : event.all("field")) {
            String value = field.only("name", "value").optional("value");
            fields.add(new Field(field.required("name"), value == null ? "" : value));
        }
        return new Event(event.required("type"), event.nonEmpty("id"), event.number("time", 0, MAX_TIME, Event.NO_TIME),
                event.number("seq", 1, MAX_SEQ, 0), fields);
    }
}
