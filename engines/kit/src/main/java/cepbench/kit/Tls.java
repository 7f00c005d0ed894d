package cepbench.kit;

import java.io.ByteArrayOutputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Arrays;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;

/** Reads a server's certificate chain and key from PEM files. */
final class Tls {
    private static final Pattern KEY = Pattern.compile("-----BEGIN (RSA |EC )?PRIVATE KEY-----([A-Za-z0-9+/=\\s]+)-");

    private Tls() {
    }

    static SSLSocketFactory load(String certFile, String keyFile) throws IOException, GeneralSecurityException {
        Certificate[] chain;
        try (InputStream in = new FileInputStream(certFile)) {
            chain = CertificateFactory.getInstance("X.509").generateCertificates(in).toArray(new Certificate[0]);
        }
        if (chain.length == 0) {
            throw new GeneralSecurityException(certFile + " holds no certificate");
        }
        char[] password = "in memory only".toCharArray();
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        store.setKeyEntry("server", readKey(keyFile, chain[0].getPublicKey()), password, chain);
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(store, password);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), null, null);
        return context.getSocketFactory();
    }

    private static PrivateKey readKey(String file, PublicKey publicKey) throws IOException, GeneralSecurityException {
        Matcher pem;
        try (InputStream in = new FileInputStream(file)) {
            pem = KEY.matcher(new String(in.readAllBytes(), StandardCharsets.ISO_8859_1));
        }
        if (!pem.find()) {
            throw new GeneralSecurityException(file + " holds no unencrypted private key in PEM");
        }
        byte[] key = Base64.getMimeDecoder().decode(pem.group(2));
        return KeyFactory.getInstance(publicKey.getAlgorithm())
                .generatePrivate(new PKCS8EncodedKeySpec(pem.group(1) == null ? key : toPkcs8(key, publicKey)));
    }

    // The JDK reads only PKCS #8. An older RSA or EC key is wrapped in it, with the public key's algorithm.
    private static byte[] toPkcs8(byte[] key, PublicKey publicKey) {
        byte[] info = publicKey.getEncoded();
        int start = 2 + (info[1] < 0 ? info[1] & 0x7F : 0);
        byte[] algorithm = Arrays.copyOfRange(info, start, start + 2 + info[start + 1]);
        return der(0x30, new byte[] {0x02, 1, 0}, algorithm, der(0x04, key));
    }

    private static byte[] der(int tag, byte[]... parts) {
        int length = Arrays.stream(parts).mapToInt(part -> part.length).sum();
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(tag);
        if (length > 0xFF) {
            out.write(0x82);
            out.write(length >> 8);
        } else if (length > 0x7F) {
            out.write(0x81);
        }
        out.write(length);
        Arrays.stream(parts).forEach(out::writeBytes);
        return out.toByteArray();
    }
}
