package cepbench.kit;

import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Puts an engine behind the contract of docs/contract.md. */
public final class Kit {
    private static final long DRAIN_MS = 1000;
    private static final long STOP_MS = 4000;

    private Kit() {
    }

    /**
     * Serves until the process is told to stop; call it from main. The address, token and permissions come from
     * the CEPBENCH_* variables. If the service cannot start, the process prints why and exits with status 2.
     *
     * @param args any number of {@code --set name=value}
     * @param defaults every setting that the engine has
     */
    public static void run(String[] args, Map<String, String> defaults, Engine.Factory factory) {
        try {
            Config config = Config.from(System.getenv());
            Service service = new Service(config, Settings.from(defaults, System.getenv(), args), factory);
            Server server = new Server(config, service);
            Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(server, service), "stop"));
            System.out.println("listening on " + server.url());
            server.serve();
        } catch (Exception e) {
            System.err.println("cannot start: " + Session.describe(e));
            System.exit(2);
        }
    }

    private static void stop(Server server, Service service) {
        server.close();
        // On a thread of its own, so that an engine that hangs cannot keep the process alive.
        Thread closer = new Thread(() -> {
            try {
                service.close(Clock.now() + TimeUnit.MILLISECONDS.toNanos(DRAIN_MS));
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }, "close");
        closer.start();
        try {
            closer.join(STOP_MS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        // The JVM would exit with 128 plus the signal. An engine's own System.exit keeps its status.
        if (Thread.getAllStackTraces().keySet().stream().anyMatch(t -> t.getName().matches("SIG(TERM|INT) handler"))) {
            Runtime.getRuntime().halt(0);
        }
    }
}
