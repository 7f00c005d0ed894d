package cepbench.esper;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Spells users' names so that EPL takes them between backquotes. Even there Esper reads dots, brackets and more as
 * syntax, so such a character is written as % and its two hex digits. The dialect in names.go does the same.
 */
final class Names {
    // The last alternative is the first letter of a function's name, which Esper would take for a call.
    private static final Pattern UNSAFE = Pattern.compile(
            "[\\p{ASCII}&&[^\\w :-]]|\\A | \\z|\\A(?=(?i:" + String.join("|", Functions.NAMES) + "|"
                    + String.join("|", ExactAggregate.NAMES) + ")\\z).");
    private static final Pattern ESCAPE = Pattern.compile("%([0-7][0-9A-F])");

    private Names() {
    }

    static String escape(String name) {
        return UNSAFE.matcher(name).replaceAll(match -> String.format("%%%02X", (int) match.group().charAt(0)));
    }

    static String unescape(String name) {
        return ESCAPE.matcher(name).replaceAll(
                match -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(match.group(1), 16))));
    }
}
