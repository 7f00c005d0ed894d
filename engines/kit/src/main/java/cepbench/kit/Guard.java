package cepbench.kit;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.regex.Pattern;

/** Decides who may POST. */
final class Guard {
    // The name is compared as text: a lookup would let any DNS name that points at loopback pass.
    private static final Pattern LOOPBACK_HOST = Pattern.compile(
            "(?i)(([a-z0-9.-]+\\.)?localhost\\.?|127(\\.[0-9]{1,3}){3}|\\[(::|(0{1,4}:){7})1\\])(:[0-9]*)?");

    private Guard() {
    }

    static boolean isLoopbackHost(String hostHeader) {
        return LOOPBACK_HOST.matcher(hostHeader).matches();
    }

    /** Whether an Authorization header carries the token, as Bearer or as the password of Basic. */
    static boolean hasToken(String authorization, String token) {
        String[] parts = authorization.split(" ", 2);
        if (parts.length < 2) {
            return false;
        }
        String given = parts[1].trim();
        if ("Basic".equalsIgnoreCase(parts[0])) {
            given = password(given);
        } else if (!"Bearer".equalsIgnoreCase(parts[0])) {
            return false;
        }
        return MessageDigest.isEqual(given.getBytes(StandardCharsets.ISO_8859_1),
                token.getBytes(StandardCharsets.UTF_8));
    }

    private static String password(String basic) {
        try {
            String[] pair = new String(Base64.getDecoder().decode(basic), StandardCharsets.ISO_8859_1).split(":", 2);
            return pair.length == 2 ? pair[1] : "";
        } catch (IllegalArgumentException e) {
            return "";
        }
    }
}
