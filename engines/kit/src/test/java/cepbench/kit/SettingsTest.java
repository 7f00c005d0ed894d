package cepbench.kit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Settings that are maps, and their secrets. */
class SettingsTest {
    private static final Map<String, String> DEFAULTS = Map.of("options", Settings.MAP);

    @Test
    void entriesComeFromTheEnvironmentAndThenTheCommandLine() {
        Map<String, String> env = Map.of("CEPBENCH_SET_1", "options=a=1; b.c=2", "CEPBENCH_SET_2", "options.token=x;y");
        Settings settings = Settings.from(DEFAULTS, env, "--set", "options.a=3");
        assertEquals(Map.of("a", "3", "b.c", "2", "token", "x;y"), settings.getMap("options"));
        assertEquals(List.of(new Field("options", "a=3;b.c=2;token=******")), settings.fields());
    }

    @Test
    void aSecretIsMaskedByItsKeyOrItsValue() {
        Map.of("s3.secret-key", "x", "s3.access.key", "x", "fs.azure.account.key.a", "x", "a.ApiKey", "x",
                "env.java.opts.all", "-Dstore.password=x", "execution.checkpointing.dir", "s3://key:x@bucket/")
                .forEach((key, value) -> assertEquals("******", Settings.masked(key, value), key));
        assertEquals("s3://bucket/a@b", Settings.masked("execution.checkpointing.dir", "s3://bucket/a@b"));
    }

    @Test
    void anErrorDoesNotRepeatASecret() {
        String message = assertThrows(IllegalArgumentException.class,
                () -> new Settings(DEFAULTS, "--set", "options=password=a;hunter2")).getMessage();
        assertFalse(message.contains("hunter2"), message);
    }
}
