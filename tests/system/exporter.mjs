// An agent's spans, sent by the JavaScript exporter. The environment says where to.
import { context, trace } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';

const exporter = new OTLPTraceExporter({ compression: 'gzip' });
const provider = new BasicTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] });
const tracer = provider.getTracer('agent');
const said = (role, content) => JSON.stringify([{ role, parts: [{ type: 'text', content }] }]);

const root = tracer.startSpan('invoke_agent', {
  attributes: { 'gen_ai.operation.name': 'invoke_agent', 'causelog.run': 'from-javascript' },
});
const within = (name, attributes) => tracer.startSpan(name, { attributes }, trace.setSpan(context.active(), root)).end();
within('execute_tool top', {
  'gen_ai.operation.name': 'execute_tool',
  'gen_ai.tool.name': 'top',
  'gen_ai.tool.call.result': 'memory 510 MiB',
});
within('chat', {
  'gen_ai.operation.name': 'chat',
  'gen_ai.usage.input_tokens': 100,
  'gen_ai.input.messages': said('user', 'Why?'),
  'gen_ai.output.messages': said('assistant', 'It uses 900 MiB.'),
});
root.end();
await provider.shutdown();
