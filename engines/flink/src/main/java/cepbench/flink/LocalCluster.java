package cepbench.flink;

import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.dispatcher.DispatcherGateway;
import org.apache.flink.runtime.dispatcher.MemoryArchivedApplicationStore;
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
import org.apache.flink.runtime.webmonitor.WebMonitorEndpoint;

/** Flink inside this process: a MiniCluster with one TaskManager. */
final class LocalCluster implements Cluster {
    private final Configuration options;
    private final Mini flink;

    LocalCluster(Configuration options) throws Exception {
        this.options = options;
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

        private WebMonitorEndpoint<DispatcherGateway> rest;

        Mini(MiniClusterConfiguration configuration) {
            super(configuration);
        }

        @Override
        protected DispatcherResourceManagerComponentFactory createDispatcherResourceManagerComponentFactory() {
            RestEndpointFactory<DispatcherGateway> endpoints =
                    (options, dispatcher, resources, blobs, executor, metrics, election, errors) -> {
                        rest = SessionRestEndpointFactory.INSTANCE.createRestEndpoint(
                                options, dispatcher, resources, blobs, executor, metrics, election, errors);
                        return rest;
                    };
            DispatcherResourceManagerComponentFactory stock = new DefaultDispatcherResourceManagerComponentFactory(
                    DefaultDispatcherRunnerFactory.createSessionRunner(SessionDispatcherFactory.INSTANCE),
                    StandaloneResourceManagerFactory.getInstance(), endpoints);
            return (options, id, io, rpc, ha, blobs, heartbeats, tokens, metrics, archive, queries, enrichers, errors)
                    -> stock.create(options, id, io, rpc, ha, blobs, heartbeats, tokens, metrics,
                            new MemoryArchivedApplicationStore(Duration.ZERO, ENDED_JOBS_KEPT, null, null),
                            queries, enrichers, errors);
        }
    }
}
