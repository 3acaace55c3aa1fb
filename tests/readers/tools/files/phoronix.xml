<?xml version="1.0"?>
<PhoronixTestSuite>
  <System><Identifier>O2</Identifier><TimeStamp>2025-01-30 13:21:52</TimeStamp></System>
  <Result><Title>FFT</Title><Description>Size: 32</Description><Scale>Mflops</Scale><Proportion>HIB</Proportion><DisplayFormat>BAR_GRAPH</DisplayFormat>
    <Data><Entry><Identifier>O2</Identifier><Value>20</Value><RawString>10:20:30</RawString></Entry>
    <Entry><Identifier>O3</Identifier><Value></Value><JSON>{"error":"It quit."}</JSON></Entry></Data></Result>
  <Result><Title>Build</Title><Description></Description><Scale>Seconds</Scale><Proportion>LIB</Proportion><DisplayFormat>BAR_GRAPH</DisplayFormat>
    <Data><Entry><Identifier>O2</Identifier><Value>5</Value><RawString>5:9:10</RawString></Entry></Data></Result>
  <Result><Title>Heat</Title><DisplayFormat>LINE_GRAPH</DisplayFormat></Result>
</PhoronixTestSuite>
