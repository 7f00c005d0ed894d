package cepbench.kit;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/** The results that wait for one subscriber, and the thread that sends them in order. */
final class Subscription {
    static final int CAPACITY = 65_536;
    private static final int CAPACITY_BYTES = 64 << 20;
    static final Duration STALL_TIMEOUT = Duration.ofSeconds(30);
    private static final int MAX_NOTIFY = 4 << 20;

    /** Takes Notify messages. */
    interface Receiver {
        /** Says whether the message was accepted. */
        boolean post(byte[] message);

        /** May be called during a post, which then fails. */
        void close();
    }

    /**
     * @param rules empty for all
     * @param stallTimeout how long the engine waits for a lossless subscriber that accepts nothing; otherwise zero
     */
    record Terms(String instance, Set<String> rules, int maxBatch, Duration stallTimeout) {
    }

    record Flushed(boolean complete, long last, long undelivered) {
    }

    record Backlog(long undelivered, long lost) {
    }

    private record Numbered(long number, Result result, long clock, long bytes) {
    }

    private final String id = UUID.randomUUID().toString();
    private final Terms terms;
    private final Receiver receiver;
    private final Thread sender = new Thread(this::send, "notify");

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition filled = lock.newCondition();
    private final Condition advanced = lock.newCondition();
    private final ArrayDeque<Numbered> queue = new ArrayDeque<>();
    private List<Numbered> sending = List.of(); // taken from the queue, and so safe from being dropped
    private long queuedBytes;
    private long last;
    private long accepted;
    private long lost;
    private long waitingSince; // when the subscriber last accepted something, or had nothing to accept
    private boolean closed;

    Subscription(Terms terms, Receiver receiver) {
        this.terms = terms;
        this.receiver = receiver;
    }

    String id() {
        return id;
    }

    void start() {
        sender.setDaemon(true);
        sender.start();
    }

    void offer(Result result, long clock) {
        if (!terms.rules().isEmpty() && !terms.rules().contains(result.rule().name())) {
            return;
        }
        long bytes = size(result);
        lock.lock();
        try {
            awaitRoom();
            if (closed) {
                return;
            }
            if (waiting() == 0) {
                waitingSince = clock;
            }
            for (; isFull(); lost++) {
                pop();
            }
            queue.add(new Numbered(++last, result, clock, bytes));
            queuedBytes += bytes;
            filled.signal();
        } finally {
            lock.unlock();
        }
    }

    private void awaitRoom() {
        while (isFull() && !closed) {
            long left = waitingSince + terms.stallTimeout().toNanos() - Clock.now();
            if (left <= 0) {
                return;
            }
            try {
                advanced.awaitNanos(left);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt(); // the engine is stopping; the result is counted as lost
                return;
            }
        }
    }

    private boolean isFull() {
        return queue.size() >= CAPACITY || queuedBytes >= CAPACITY_BYTES;
    }

    private Numbered pop() {
        Numbered first = queue.removeFirst();
        queuedBytes -= first.bytes();
        return first;
    }

    /** About the result's length in a Notify. */
    private static long size(Result result) {
        long size = 100 + 25L * result.events().length + (result.key() == null ? 0 : result.key().length());
        for (Field field : result.fields()) {
            size += 43 + field.name().length() + field.value().length();
        }
        return size;
    }

    private int waiting() {
        return queue.size() + sending.size();
    }

    /** Waits until every result so far is accepted or lost, or until the deadline on the {@link Clock}. */
    Flushed flush(long deadline) throws InterruptedException {
        lock.lock();
        try {
            long target = last;
            while (oldestWaiting() <= target && !closed && Clock.now() < deadline) {
                advanced.awaitNanos(deadline - Clock.now());
            }
            return new Flushed(oldestWaiting() > target, last, last - accepted);
        } finally {
            lock.unlock();
        }
    }

    private long oldestWaiting() {
        return !sending.isEmpty() ? sending.get(0).number() : last + 1 - queue.size();
    }

    Backlog backlog() {
        lock.lock();
        try {
            return new Backlog(last - accepted, lost);
        } finally {
            lock.unlock();
        }
    }

    void close() {
        lock.lock();
        try {
            closed = true;
            advanced.signalAll();
        } finally {
            lock.unlock();
        }
        sender.interrupt();
        receiver.close();
    }

    private void send() {
        XmlWriter out = new XmlWriter();
        try {
            while (true) {
                List<Numbered> results = take();
                int count = writeNotify(results, out.clear());
                byte[] message = out.bytes();
                for (long pause = 10; !receiver.post(message); pause = Math.min(2 * pause, 1000)) {
                    Thread.sleep(pause);
                }
                markAccepted(count);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt(); // closed
        }
    }

    /** Returns the next results, whose numbers have no gap. */
    private List<Numbered> take() throws InterruptedException {
        lock.lockInterruptibly();
        try {
            while (waiting() == 0) {
                filled.await();
            }
            if (sending.isEmpty()) {
                sending = new ArrayList<>();
                long stop = Math.max(0, queuedBytes - MAX_NOTIFY);
                while (queuedBytes > stop && sending.size() < terms.maxBatch()) {
                    sending.add(pop());
                }
                advanced.signalAll();
            }
            return sending;
        } finally {
            lock.unlock();
        }
    }

    private void markAccepted(int count) {
        lock.lock();
        try {
            sending = List.copyOf(sending.subList(count, sending.size()));
            accepted += count;
            waitingSince = Clock.now();
            advanced.signalAll();
        } finally {
            lock.unlock();
        }
    }

    /** Returns how many of the results fit. */
    private int writeNotify(List<Numbered> results, XmlWriter out) {
        out.startMessage(Soap.V11, "Notify").element("instance", terms.instance()).element("subscription", id)
                .element("first", results.get(0).number());
        int count = 0;
        while (count < results.size() && out.length() < MAX_NOTIFY) {
            Numbered next = results.get(count++);
            Result result = next.result();
            out.open("result").element("rule", result.rule().name()).element("version", result.rule().version())
                    .element("output", result.output());
            if (result.time() != Event.NO_TIME) {
                out.element("time", result.time());
            }
            out.element("key", result.key());
            for (long seq : result.events()) {
                out.element("events", seq);
            }
            out.fields("field", result.fields()).element("clock", next.clock()).close("result");
        }
        out.endMessage("Notify");
        return count;
    }
}
