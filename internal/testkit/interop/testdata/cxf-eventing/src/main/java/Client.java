import jakarta.xml.bind.JAXBElement;
import jakarta.xml.ws.soap.SOAPBinding;
import jakarta.xml.ws.soap.SOAPFaultException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import javax.xml.datatype.DatatypeFactory;
import javax.xml.namespace.QName;
import org.apache.cxf.headers.Header;
import org.apache.cxf.binding.soap.SoapMessage;
import org.apache.cxf.jaxws.JaxWsProxyFactoryBean;
import org.apache.cxf.jaxws.JaxWsServerFactoryBean;
import org.apache.cxf.phase.PhaseInterceptorChain;
import org.apache.cxf.ws.addressing.AttributedURIType;
import org.apache.cxf.ws.addressing.EndpointReferenceType;
import org.apache.cxf.ws.addressing.ReferenceParametersType;
import org.apache.cxf.ws.eventing.*;
import org.apache.cxf.ws.eventing.backend.notification.WrappedSink;
import org.apache.cxf.ws.eventing.client.EndToEndpoint;
import org.apache.cxf.ws.eventing.eventsource.EventSourceEndpoint;
import org.apache.cxf.ws.eventing.manager.SubscriptionManagerEndpoint;
import org.apache.cxf.ws.eventing.shared.EventingConstants;
import org.apache.cxf.ws.eventing.shared.handlers.ReferenceParametersAddingHandler;
import org.w3c.dom.Element;

/** Takes the URL of a test service, which emits results at GET /emit and is reset at GET /reset. */
public class Client {
    private static final QName TICKET = new QName("urn:test", "Ticket");
    private static final BlockingQueue<String> RECEIVED = new LinkedBlockingQueue<>();

    public static class Sink implements WrappedSink {
        @Override
        public void notifyEvent(EventType event) {
            Element result = (Element) event.getContent().get(0);
            RECEIVED.add("notified " + result.getElementsByTagNameNS("urn:cepbench:v1", "key").item(0).getTextContent() + ticket());
        }
    }

    public static class End implements EndToEndpoint {
        @Override
        public void subscriptionEnd(SubscriptionEnd end) {
            RECEIVED.add("ended " + end.getStatus() + ticket());
        }
    }

    private static String ticket() {
        Header header = ((SoapMessage) PhaseInterceptorChain.getCurrentMessage()).getHeader(TICKET);
        return ", ticket " + ((Element) header.getObject()).getTextContent();
    }

    public static void main(String[] args) {
        try {
            run(args[0], SOAPBinding.SOAP11HTTP_BINDING);
            run(args[0], SOAPBinding.SOAP12HTTP_BINDING);
            System.exit(0); // the sinks' threads would keep the JVM alive
        } catch (Exception e) {
            e.printStackTrace();
            System.exit(1);
        }
    }

    private static void run(String service, String binding) throws Exception {
        Subscribe subscribe = new Subscribe();
        subscribe.setEndTo(serve(EndToEndpoint.class, new End(), binding));
        subscribe.setDelivery(new DeliveryType());
        subscribe.getDelivery().getContent().add(new ObjectFactory().createNotifyTo(serve(WrappedSink.class, new Sink(), binding)));
        subscribe.setFormat(new FormatType());
        subscribe.getFormat().setName(EventingConstants.DELIVERY_FORMAT_WRAPPED);
        subscribe.setExpires(expires("PT10M"));
        subscribe.setFilter(new FilterType());
        subscribe.getFilter().getContent().add("rule = 'wanted'");
        EventSourceEndpoint source = client(service + "/eventing", binding).create(EventSourceEndpoint.class);
        SubscribeResponse subscribed = source.subscribeOp(subscribe);
        System.out.println("subscribed for " + subscribed.getGrantedExpires().getValue());

        EndpointReferenceType reference = subscribed.getSubscriptionManager();
        JaxWsProxyFactoryBean factory = client(reference.getAddress().getValue(), binding);
        factory.getHandlers().add(new ReferenceParametersAddingHandler(reference.getReferenceParameters()));
        SubscriptionManagerEndpoint manager = factory.create(SubscriptionManagerEndpoint.class);
        Renew renew = new Renew();
        renew.setExpires(expires("PT2H"));
        System.out.println("renewed for " + manager.renewOp(renew).getGrantedExpires().getValue());
        String left = manager.getStatusOp(new GetStatus()).getGrantedExpires().getValue();
        System.out.println("whole hours left " + DatatypeFactory.newInstance().newDuration(left).getSeconds() / 3600);

        await(service + "/emit");
        manager.unsubscribeOp(new Unsubscribe());
        try {
            manager.getStatusOp(new GetStatus());
        } catch (SOAPFaultException e) {
            boolean old = binding.equals(SOAPBinding.SOAP11HTTP_BINDING);
            System.out.println("fault " + (old ? e.getFault().getFaultCodeAsQName() : e.getFault().getFaultSubcodes().next()));
        }
        source.subscribeOp(subscribe);
        await(service + "/reset");
    }

    private static void await(String cause) throws Exception {
        java.net.URI.create(cause).toURL().openStream().close();
        System.out.println(RECEIVED.poll(1, TimeUnit.MINUTES));
    }

    private static ExpirationType expires(String value) {
        ExpirationType expires = new ExpirationType();
        expires.setValue(value);
        return expires;
    }

    private static JaxWsProxyFactoryBean client(String address, String binding) {
        JaxWsProxyFactoryBean factory = new JaxWsProxyFactoryBean();
        factory.setAddress(address);
        factory.setBindingId(binding);
        return factory;
    }

    private static <T> EndpointReferenceType serve(Class<T> port, T implementation, String binding) throws Exception {
        AttributedURIType address = new AttributedURIType();
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
            address.setValue("http://127.0.0.1:" + free.getLocalPort() + "/sink");
        }
        JaxWsServerFactoryBean factory = new JaxWsServerFactoryBean();
        factory.setServiceClass(port);
        factory.setServiceBean(implementation);
        factory.setAddress(address.getValue());
        factory.setBindingId(binding);
        factory.create();
        EndpointReferenceType reference = new EndpointReferenceType();
        reference.setAddress(address);
        reference.setReferenceParameters(new ReferenceParametersType());
        reference.getReferenceParameters().getAny().add(new JAXBElement<>(TICKET, String.class, "7<8"));
        return reference;
    }
}
