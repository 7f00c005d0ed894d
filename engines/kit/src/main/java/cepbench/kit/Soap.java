package cepbench.kit;

/** The two versions of the SOAP envelope. */
enum Soap {
    V11("http://schemas.xmlsoap.org/soap/envelope/", "text/xml"),
    V12("http://www.w3.org/2003/05/soap-envelope", "application/soap+xml");

    static final String CONTRACT = "urn:cepbench:v1";
    static final String END = "</s:Body></s:Envelope>";

    private final String namespace;
    private final String mediaType;
    private final String start;

    Soap(String namespace, String mediaType) {
        this.namespace = namespace;
        this.mediaType = mediaType;
        start = "<s:Envelope xmlns:s=\"" + namespace + "\"><s:Body>";
    }

    /** The version whose media type this is, or null. */
    static Soap ofMediaType(String name) {
        for (Soap soap : values()) {
            if (soap.mediaType.equals(name)) {
                return soap;
            }
        }
        return null;
    }

    String namespace() {
        return namespace;
    }

    String mediaType() {
        return mediaType;
    }

    /** The canonical form up to the body's content. */
    String start() {
        return start;
    }
}
