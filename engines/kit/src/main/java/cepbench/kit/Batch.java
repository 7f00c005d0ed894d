package cepbench.kit;

import java.util.List;

/**
 * The accepted part of one Publish.
 *
 * @param events the engine may keep both the events and the list
 * @param completeThrough the watermark: no later event has this time or less. It is {@link Event#NO_TIME} until a
 *     Publish has set one. Deadlines up to and including it are due. It may be below the time of the last event, and
 *     as high as 2^53.
 * @param lateness {@link #IN_ORDER}, except for an engine with {@link Info#LATENESS}. Any other value says that the
 *     events are in order of arrival. The engine then drops each that is more than this many milliseconds earlier than
 *     one before it, and applies the others in time order, ties in order of seq.
 */
public record Batch(List<Event> events, long completeThrough, long lateness) {
    /** The lateness of a batch whose events are in time order. */
    public static final long IN_ORDER = -1;
}
