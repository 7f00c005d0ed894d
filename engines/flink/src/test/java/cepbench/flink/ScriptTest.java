package cepbench.flink;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.Test;

class ScriptTest {
    @Test
    void keepsEachStatementInItsPlace() {
        assertEquals(List.of("a", "   b\r\nc", "\n   d"), Script.split("a; b\r\nc; d"));
    }

    @Test
    void ignoresSemicolonsInQuotesAndComments() {
        for (String one : List.of("';'';'", "`;``;`", "a -- ;'\n b", "a /* ;` */ b", "a // ;", "'open;", "a /*/;")) {
            assertEquals(List.of(one), Script.split(one));
        }
    }

    @Test
    void dropsEmptyStatements() {
        assertEquals(List.of(), Script.split(" ;; /* a */; -- b"));
    }
}
