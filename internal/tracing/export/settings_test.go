package export

import (
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

const collector = "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318 "

func TestOnlyAnEndpointTurnsTracesOn(t *testing.T) {
	for environment, protocol := range map[string]string{
		"":                                                  "",
		"OTEL_SERVICE_NAME=shop HOME=/":                     "",
		"OTEL_EXPORTER_OTLP_ENDPOINT=":                      "",
		collector + "OTEL_SDK_DISABLED=TRUE":                "",
		collector + "OTEL_TRACES_EXPORTER=none":             "",
		collector:                                           overHTTP,
		collector + "OTEL_SDK_DISABLED=false":               overHTTP,
		collector + "OTEL_METRICS_EXPORTER=none":            overHTTP,
		collector + "OTEL_PROPAGATORS=tracecontext,baggage": overHTTP,
		collector + "OTEL_EXPORTER_OTLP_HEADERS=Authorization=Basic%20YQ==,x-team=shop":                 overHTTP,
		collector + "OTEL_TRACES_SAMPLER=parentbased_traceidratio OTEL_TRACES_SAMPLER_ARG=1e-2":         overHTTP,
		collector + "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=grpc": overGRPC,
		"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=https://127.0.0.1/spans":                                    overHTTP,
	} {
		s, err := readSettings(strings.Fields(environment))
		must.OK(t, err)
		must.Empty(t, environment+": ignored", s.ignored)
		must.Equal(t, environment+": on", s.on, protocol != "")
		if s.on {
			must.Equal(t, environment+": the protocol", s.protocol, protocol)
		}
	}
}

func TestABadValueIsNamedAndNotQuoted(t *testing.T) {
	for _, variable := range []string{
		"OTEL_TRACES_EXPORTER=zipkin",
		"OTEL_TRACES_EXPORTER=otlp", // with no endpoint
		"OTEL_EXPORTER_OTLP_PROTOCOL=http/json",
		"OTEL_EXPORTER_OTLP_ENDPOINT=collector:4317",
		"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=https://shop:hunter2@collector",
		"OTEL_EXPORTER_OTLP_HEADERS=Authorization: Bearer hunter2",
		"OTEL_EXPORTER_OTLP_TRACES_HEADERS=key=hunter2%",
		"OTEL_EXPORTER_OTLP_TIMEOUT=10s",
		"OTEL_RESOURCE_ATTRIBUTES=production",
		"OTEL_TRACES_SAMPLER=xray",
		"OTEL_TRACES_SAMPLER_ARG=10",
		"OTEL_BSP_MAX_QUEUE_SIZE=-1",
	} {
		name, value, _ := strings.Cut(variable, "=")
		_, err := readSettings([]string{variable})
		must.Fail(t, variable, err, name)
		if err != nil {
			must.Omit(t, "the error", err.Error(), value)
		}
	}
}

func TestWhatIsNotSupportedIsListedAndLeavesTracesOn(t *testing.T) {
	s, err := readSettings(strings.Fields(collector + "OTEL_PROPAGATORS=tracecontext,b3 OTEL_METRICS_EXPORTER=otlp OTEL_SERVICE_NAM=shop"))
	must.OK(t, err)
	must.Equal(t, "on", s.on, true)
	must.Match(t, "ignored", s.ignored, []string{"OTEL_METRICS_EXPORTER", "OTEL_PROPAGATORS", "OTEL_SERVICE_NAM"})
}
