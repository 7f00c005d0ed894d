package cepbench.flink;

import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.apache.flink.runtime.JobException;
import org.apache.flink.runtime.client.JobExecutionException;

/** Turns Flink's exceptions into short messages for the user. */
final class Failures {
    private static final int LONGEST = 2000;

    private Failures() {
    }

    /** The messages along the chain of causes, each once, without those that only say that something failed. */
    static String describe(Throwable failure) {
        StringBuilder text = new StringBuilder();
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause.getCause() != null && isWrapper(cause)) {
                continue;
            }
            String message = cause.getMessage() == null ? cause.toString() : cause.getMessage().strip();
            // The parser goes on to list hundreds of tokens that it would have taken.
            message = message.split("\\s*Was expecting one of", 2)[0];
            message = message.length() > LONGEST ? message.substring(0, LONGEST) + "..." : message;
            if (text.indexOf(message) < 0) {
                text.append(text.isEmpty() ? "" : ": ").append(message);
            }
        }
        return text.toString();
    }

    private static boolean isWrapper(Throwable cause) {
        return cause instanceof CompletionException || cause instanceof ExecutionException
                || cause instanceof JobExecutionException || cause instanceof JobException;
    }
}
