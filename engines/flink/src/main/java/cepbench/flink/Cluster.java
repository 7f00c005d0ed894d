package cepbench.flink;

import java.net.InetAddress;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobmaster.JobResult;

/** Where jobs run. One serves the process for its whole life, across Resets. */
interface Cluster {
    /** The options that jobs are planned with. */
    Configuration options();

    /** The address of this host that the cluster's tasks can reach. */
    InetAddress wrapperAddress();

    /** Submits a job. The future completes, never exceptionally, with the reason why the job ended. */
    CompletableFuture<String> run(JobGraph job);

    CompletableFuture<?> cancel(JobID job);

    /** Turns the outcome of a job, or the failure to submit it, into what {@link #run} gives. */
    static String reason(JobResult result, Throwable failure) {
        if (failure != null) {
            return Failures.describe(failure);
        }
        return result.getSerializedThrowable()
                .map(cause -> Failures.describe(cause.deserializeError(Cluster.class.getClassLoader())))
                .orElse("it was cancelled on the cluster");
    }
}
