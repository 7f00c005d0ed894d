package cepbench.kit;

import java.util.List;

/**
 * The accepted part of one Publish.
 *
 * @param events the engine may keep both the events and the list
 * @param completeThrough the watermark: no later event has this time or less. It is {@link Event#NO_TIME} until a
 *     Publish has set one. Deadlines up to and including it are due. It may be below the time of the last event, and
 *     as high as 2^53.
 */
public record Batch(List<Event> events, long completeThrough) {
}
