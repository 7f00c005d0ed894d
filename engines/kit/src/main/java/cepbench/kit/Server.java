package cepbench.kit;

import java.io.Closeable;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.util.concurrent.Semaphore;
import javax.net.ssl.SSLSocketFactory;

/** The listener. Each connection has a thread, which takes a request all the way through the engine. */
final class Server implements Closeable {
    private static final int MAX_CONNECTIONS = 1024; // further ones wait in the kernel's queue
    private static final int IDLE_MS = 300_000; // above the idle limits of usual clients, so that they close first

    private final Config config;
    private final Service service;
    private final SSLSocketFactory tls;
    private final ServerSocket listener;
    private final Semaphore freeSlots = new Semaphore(MAX_CONNECTIONS);

    Server(Config config, Service service) throws IOException, GeneralSecurityException {
        this.config = config;
        this.service = service;
        tls = config.tlsCert().isEmpty() ? null : Tls.load(config.tlsCert(), config.tlsKey());
        try {
            listener = new ServerSocket(config.listen().getPort(), MAX_CONNECTIONS, config.listen().getAddress());
        } catch (IOException e) {
            throw new IOException("cannot listen on " + config.listen().getHostString() + ":"
                    + config.listen().getPort() + ": " + e.getMessage(), e);
        }
    }

    /** The URL of /cep. */
    String url() {
        String host = listener.getInetAddress().getHostAddress();
        return config.scheme() + "://" + (host.contains(":") ? "[" + host + "]" : host) + ":"
                + listener.getLocalPort() + "/cep";
    }

    /** Returns once the server is closed. */
    void serve() throws InterruptedException {
        while (!listener.isClosed()) {
            freeSlots.acquire();
            try {
                Socket socket = listener.accept();
                Thread thread = new Thread(() -> serveConnection(socket), "connection");
                thread.setDaemon(true);
                thread.start();
            } catch (IOException e) {
                freeSlots.release();
                Thread.sleep(100); // closed, or out of file descriptors for now
            }
        }
    }

    private void serveConnection(Socket plain) {
        Socket socket = plain;
        try {
            plain.setSoTimeout(IDLE_MS);
            socket = tls == null ? plain : tls.createSocket(plain, null, true);
            new Connection(socket, config, service).serve();
        } catch (IOException | InterruptedException e) {
            closeQuietly(plain); // the client has gone, so there is nobody to tell
        } finally {
            closeQuietly(socket);
            freeSlots.release();
        }
    }

    @Override
    public void close() {
        closeQuietly(listener);
    }

    static void closeQuietly(Closeable socket) {
        try {
            if (socket != null) {
                socket.close();
            }
        } catch (IOException e) {
            System.err.println("closing a socket: " + e.getMessage());
        }
    }
}
