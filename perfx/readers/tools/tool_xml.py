"""XML as benchmarking tools write it."""

from xml.etree.ElementTree import Element, ParseError, fromstring

from perfx.readers.source import Source


def tool_xml(source: Source) -> Element:
    if "<!ENTITY" in source.text:
        raise source.error("it defines XML entities, which no tool's results do.")
    try:
        return fromstring(source.text.strip())
    except ParseError as error:
        raise source.error(f"the XML is damaged or cut short ({error}).") from None
