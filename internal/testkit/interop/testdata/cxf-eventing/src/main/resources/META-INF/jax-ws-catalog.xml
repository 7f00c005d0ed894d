<?xml version="1.0" encoding="UTF-8"?>
<!-- Without this, CXF fetches these schemas from the W3C, though its own jar has them. -->
<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">
  <rewriteSystem systemIdStartString="http://www.w3.org/2006/03/addressing/" rewritePrefix="classpath:/schemas/"/>
  <rewriteSystem systemIdStartString="http://www.w3.org/2001/xml.xsd" rewritePrefix="classpath:/schemas/xml.xsd"/>
</catalog>
