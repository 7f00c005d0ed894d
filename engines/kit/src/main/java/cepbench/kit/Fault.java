package cepbench.kit;

/** A request's failure, which the client gets as a SOAP fault. */
final class Fault extends Exception {
    private static final long serialVersionUID = 1;

    /** The fault codes, with their names in SOAP 1.1 and 1.2 and the HTTP status that goes with each. */
    enum Code {
        CLIENT("Client", 500, "Sender", 400),
        ILL_FORMED("Client", 400, "Sender", 400),
        SERVER("Server", 500, "Receiver", 500),
        MUST_UNDERSTAND("MustUnderstand", 500, "MustUnderstand", 500),
        VERSION_MISMATCH("VersionMismatch", 500, "VersionMismatch", 500);

        private final String name11;
        private final int status11;
        private final String name12;
        private final int status12;

        Code(String name11, int status11, String name12, int status12) {
            this.name11 = name11;
            this.status11 = status11;
            this.name12 = name12;
            this.status12 = status12;
        }
    }

    private final Code code;

    Fault(Code code, String message) {
        super(message);
        this.code = code;
    }

    static Fault client(String message) {
        return new Fault(Code.CLIENT, message);
    }

    /** Quotes a client's text, cut short so that a huge request does not get a huge answer. */
    static String quote(String text) {
        return "\"" + (text.length() > 100 ? text.substring(0, 100) + "..." : text) + "\"";
    }

    int status(Soap soap) {
        return soap == Soap.V11 ? code.status11 : code.status12;
    }

    void write(Soap soap, XmlWriter out) {
        out.raw(soap.start()).open("s:Fault");
        if (soap == Soap.V11) {
            out.element("faultcode", "s:" + code.name11).element("faultstring", getMessage());
        } else {
            out.open("s:Code").element("s:Value", "s:" + code.name12).close("s:Code");
            out.raw("<s:Reason><s:Text xml:lang=\"en\">").text(getMessage()).raw("</s:Text></s:Reason>");
        }
        out.close("s:Fault").raw(Soap.END);
    }
}
