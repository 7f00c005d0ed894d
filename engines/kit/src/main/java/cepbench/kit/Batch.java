package cepbench.kit;

import java.util.List;

/**
 * The accepted part of one Publish.
 *
 * @param events the engine may keep them, and the list
 * @param completeThrough the highest promise so far that no later event has this time or less, or
 *     {@link Event#NO_TIME} before the first. Deadlines up to and including it are due. It may be below the time of
 *     the last event, and as high as 2^53.
 */
public record Batch(List<Event> events, long completeThrough) {
}
