package cepbench.flink;

import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.StateBackendOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.dispatcher.SessionDispatcherFactory;
import org.apache.flink.runtime.dispatcher.runner.DefaultDispatcherRunnerFactory;
import org.apache.flink.runtime.entrypoint.component.DefaultDispatcherResourceManagerComponentFactory;
import org.apache.flink.runtime.entrypoint.component.DispatcherResourceManagerComponentFactory;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.resourcemanager.StandaloneResourceManagerFactory;
import org.apache.flink.runtime.rest.RestEndpointFactory;
import org.apache.flink.runtime.rest.SessionRestEndpointFactory;
import org.apache.flink.runtime.state.StateBackendLoader;
import org.apache.flink.runtime.webmonitor.WebMonitorEndpoint;
import org.apache.flink.util.DynamicCodeLoadingException;

/** Flink inside this process: a MiniCluster with one TaskManager. */
final class LocalCluster implements Cluster {
    private final Configuration options;
    private final Mini flink;

    LocalCluster(Configuration options) throws Exception {
        this.options = options;
        checkStateBackend(options);
        // Flink listens on every interface unless told otherwise.
        Configuration local = new Configuration(options);
        for (var option : List.of(JobManagerOptions.BIND_HOST, TaskManagerOptions.BIND_HOST, RestOptions.BIND_ADDRESS,
                JobManagerOptions.ADDRESS, TaskManagerOptions.HOST, RestOptions.ADDRESS)) {
            local.set(option, wrapperAddress().getHostAddress());
        }
        flink = new Mini(new MiniClusterConfiguration.Builder().setConfiguration(local)
                .setNumSlotsPerTaskManager(options.get(TaskManagerOptions.NUM_TASK_SLOTS)).withRandomPorts().build());
        flink.start();
        // Nothing here uses the REST endpoint, and through it any local user could run code without the token.
        flink.rest.close();
    }

    /** Flink itself would notice only when a job starts, and the rule would get the blame. */
    private static void checkStateBackend(Configuration options) throws IOException {
        try {
            StateBackendLoader.loadStateBackendFromConfig(options, LocalCluster.class.getClassLoader(), null);
        } catch (DynamicCodeLoadingException e) {
            String type = options.get(StateBackendOptions.STATE_BACKEND).toLowerCase(Locale.ROOT);
            throw new IOException("the state backend " + type + " is not among the engine's jars; " + (
                    List.of("rocksdb", "forst").contains(type)
                            ? "add `dependencies: [org.apache.flink:flink-statebackend-" + type + "]` to the engine"
                            : "Flink has hashmap, rocksdb and forst"));
        }
    }

    @Override
    public Configuration options() {
        return options;
    }

    @Override
    public InetAddress wrapperAddress() {
        return InetAddress.getLoopbackAddress();
    }

    @Override
    public CompletableFuture<String> run(JobGraph job) {
        return flink.submitJob(job).thenCompose(submitted -> flink.requestJobResult(job.getJobID()))
                .handle(Cluster::reason);
    }

    @Override
    public CompletableFuture<?> cancel(JobID job) {
        return flink.cancelJob(job);
    }

    /** A MiniCluster that shows its REST endpoint, and does not keep every ended job for ever. */
    @SuppressWarnings("try") // MiniCluster's close may throw InterruptedException
    private static final class Mini extends MiniCluster {
        private static final int ENDED_JOBS_KEPT = 8;

        /** Where ended jobs are kept: before Flink 2.3, and since. */
        private static final List<String> ARCHIVES =
                List.of("MemoryExecutionGraphInfoStore", "MemoryArchivedApplicationStore");

        private WebMonitorEndpoint<?> rest;

        Mini(MiniClusterConfiguration configuration) {
            super(configuration);
        }

        @Override
        protected DispatcherResourceManagerComponentFactory createDispatcherResourceManagerComponentFactory() {
            RestEndpointFactory<?> endpoints = proxy(RestEndpointFactory.class, (self, method, args) -> {
                Object made = call(SessionRestEndpointFactory.INSTANCE, method, args);
                if (made instanceof WebMonitorEndpoint<?> endpoint) {
                    rest = endpoint;
                }
                return made;
            });
            DispatcherResourceManagerComponentFactory stock = new DefaultDispatcherResourceManagerComponentFactory(
                    DefaultDispatcherRunnerFactory.createSessionRunner(SessionDispatcherFactory.INSTANCE),
                    StandaloneResourceManagerFactory.getInstance(), endpoints);
            return proxy(DispatcherResourceManagerComponentFactory.class, (self, method, args) -> {
                for (int i = 0; i < args.length; i++) {
                    if (args[i] != null && ARCHIVES.contains(args[i].getClass().getSimpleName())) {
                        args[i] = bounded(args[i].getClass());
                    }
                }
                return call(stock, method, args);
            });
        }

        /** The constructor takes an expiry time, a capacity, and the executor and clock that expiry would need. */
        private static Object bounded(Class<?> archive) throws ReflectiveOperationException {
            return Arrays.stream(archive.getConstructors()).filter(c -> c.getParameterCount() == 4).findAny()
                    .orElseThrow().newInstance(Duration.ZERO, ENDED_JOBS_KEPT, null, null);
        }

        /** The factories' parameters differ from one version of Flink to the next, so no lambda fits them all. */
        private static <T> T proxy(Class<T> type, InvocationHandler handler) {
            return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
        }

        private static Object call(Object target, Method method, Object[] args) throws Throwable {
            try {
                return method.invoke(target, args);
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }
    }
}
