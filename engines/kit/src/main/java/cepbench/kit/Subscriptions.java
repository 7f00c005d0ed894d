package cepbench.kit;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** The subscriptions of one session. */
final class Subscriptions {
    private static final int MAX = 1000;

    private final List<Subscription> all = new CopyOnWriteArrayList<>();
    private long lostByEnded;
    private boolean closed;

    synchronized void add(Subscription subscription) throws Fault {
        if (closed) {
            throw new Fault(Fault.Code.SERVER, "the engine was reset or stopped during the request");
        }
        if (all.size() == MAX) {
            throw Fault.client("the service has reached its limit of 1,000 subscriptions");
        }
        subscription.start();
        all.add(subscription);
    }

    Subscription get(String id) throws Fault {
        return all.stream().filter(s -> s.id().equals(id)).findAny()
                .orElseThrow(() -> Fault.client("unknown subscription " + Fault.quote(id)));
    }

    synchronized void remove(String id) throws Fault {
        Subscription subscription = get(id);
        all.remove(subscription);
        subscription.close();
        lostByEnded += subscription.backlog().undelivered();
    }

    void offer(Result result, long clock) {
        for (Subscription subscription : all) {
            subscription.offer(result, clock);
        }
    }

    synchronized Subscription.Backlog backlog() {
        long undelivered = lostByEnded;
        long lost = lostByEnded;
        for (Subscription subscription : all) {
            Subscription.Backlog backlog = subscription.backlog();
            undelivered += backlog.undelivered();
            lost += backlog.lost();
        }
        return new Subscription.Backlog(undelivered, lost);
    }

    /** Waits for what has been emitted to be delivered, until the deadline on the {@link Clock}. */
    void drain(long deadline) throws InterruptedException {
        for (Subscription subscription : all) {
            subscription.flush(deadline);
        }
    }

    synchronized void close() {
        closed = true;
        all.forEach(Subscription::close);
        all.clear();
    }
}
