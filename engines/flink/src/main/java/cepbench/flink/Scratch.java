package cepbench.flink;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.IOUtils;

/**
 * The one folder for Flink's temporary files, among them some 60 MB of jars that it unpacks at each start. It is
 * removed at exit. The process locks a file in it, so the next start can tell the folder of one that was killed.
 */
final class Scratch {
    private static final String PREFIX = "cepbench-flink-";
    private static final String LOCK = "lock";

    private static Thread remover;

    private Scratch() {
    }

    /** Makes the folder the JVM's temporary one. Flink reads that property once, so this must come first. */
    static void install() throws IOException {
        Path parent = Path.of(System.getProperty("java.io.tmpdir"));
        try (DirectoryStream<Path> others = Files.newDirectoryStream(parent, PREFIX + "*")) {
            others.forEach(Scratch::removeIfAbandoned);
        }
        Path folder = Files.createTempDirectory(parent, PREFIX);
        // The file gets its name only when it is locked, or a process that starts now could take it for abandoned.
        Path unnamed = folder.resolve(LOCK + ".new");
        FileChannel lock = FileChannel.open(unnamed, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        lock.lock();
        Files.move(unnamed, folder.resolve(LOCK));
        System.setProperty("java.io.tmpdir", folder.toString());
        remover = new Thread(() -> {
            FileUtils.deleteDirectoryQuietly(folder.toFile());
            IOUtils.closeQuietly(lock);
        });
        Runtime.getRuntime().addShutdownHook(remover);
    }

    /** Returns at once unless the process is exiting. The kit then halts it as soon as the engine has closed. */
    static void awaitRemoval() throws InterruptedException {
        remover.join();
    }

    private static void removeIfAbandoned(Path folder) {
        try (FileChannel lock = FileChannel.open(folder.resolve(LOCK), StandardOpenOption.WRITE)) {
            if (lock.tryLock() != null && !Files.isSymbolicLink(folder)) {
                FileUtils.deleteDirectoryQuietly(folder.toFile());
            }
        } catch (IOException e) {
            // It is another user's, or its process is just starting or ending.
        }
    }
}
