package cepbench.kit;

/** An engine's refusal of a rule. The user gets the message in a Client fault. */
public final class BadRuleException extends Exception {
    private static final long serialVersionUID = 1;

    public BadRuleException(String message) {
        super(message);
    }

    public BadRuleException(String message, Throwable cause) {
        super(message, cause);
    }
}
