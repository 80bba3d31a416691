package export

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	overHTTP, overGRPC = "http/protobuf", "grpc"

	// Each variable of the exporter has a second name, which is for traces alone and comes first.
	allSignals, onlyTraces = "OTEL_EXPORTER_OTLP_", "OTEL_EXPORTER_OTLP_TRACES_"
)

// settings are what must be known before the library is asked to read the variables.
type settings struct {
	on       bool
	protocol string
	ignored  []string // the names of variables
}

// A form is the values that a variable can have.
type form struct {
	words string // for an error
	fits  func(value string) bool
}

func matching(words, pattern string) form {
	return form{words, regexp.MustCompile("^(?:" + pattern + ")$").MatchString}
}

func oneOf(values ...string) form {
	return form{"one of " + strings.Join(values, ", "), func(v string) bool { return slices.Contains(values, v) }}
}

const header = `\s*[\w.-]+\s*=(?:[^,%]|%[[:xdigit:]]{2})*`

var (
	text     = form{fits: func(string) bool { return true }}
	boolean  = matching("true or false", `(?i)true|false`)
	count    = matching("a whole number", `\d{1,7}`)
	positive = matching("a positive whole number", `[1-9]\d{0,6}`)

	endpoint = form{"a URL that begins with http:// or https://, and has no user or password", func(v string) bool {
		u, err := url.Parse(v)
		return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" && u.User == nil
	}}
	ratio = form{"a number from 0 to 1", func(v string) bool {
		r, err := strconv.ParseFloat(v, 64)
		return err == nil && r >= 0 && r <= 1
	}}
)

// supported has the variables that are followed. They are checked here because the library
// would log a bad header with its secret, send to localhost in place of a bad endpoint, and
// record every request in place of a bad sampler.
var supported = map[string]form{
	"OTEL_SDK_DISABLED":        boolean,
	"OTEL_TRACES_EXPORTER":     oneOf("otlp", "none"),
	"OTEL_SERVICE_NAME":        text,
	"OTEL_RESOURCE_ATTRIBUTES": matching("a list of key=value", `[^,=]+=[^,]*(?:,[^,=]+=[^,]*)*`),

	allSignals + "ENDPOINT":           endpoint,
	allSignals + "PROTOCOL":           oneOf(overHTTP, overGRPC),
	allSignals + "HEADERS":            matching("a list of name=value, with the values percent-encoded", header+"(?:,"+header+")*"),
	allSignals + "TIMEOUT":            count,
	allSignals + "COMPRESSION":        oneOf("gzip", "none"),
	allSignals + "INSECURE":           boolean,
	allSignals + "CERTIFICATE":        text,
	allSignals + "CLIENT_CERTIFICATE": text,
	allSignals + "CLIENT_KEY":         text,

	"OTEL_TRACES_SAMPLER": oneOf("always_on", "always_off", "traceidratio",
		"parentbased_always_on", "parentbased_always_off", "parentbased_traceidratio"),
	"OTEL_TRACES_SAMPLER_ARG": ratio,

	"OTEL_BSP_SCHEDULE_DELAY":        positive,
	"OTEL_BSP_EXPORT_TIMEOUT":        count,
	"OTEL_BSP_MAX_QUEUE_SIZE":        positive,
	"OTEL_BSP_MAX_EXPORT_BATCH_SIZE": positive,

	"OTEL_ATTRIBUTE_COUNT_LIMIT":             count,
	"OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT":      count,
	"OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT":        count,
	"OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT": count,
}

// alreadySo matches the settings that ask for what happens anyway. Baggage is only
// ever passed on, and the services call nobody on a request's behalf.
var alreadySo = regexp.MustCompile(`^OTEL_(?:(?:METRICS|LOGS)_EXPORTER=none|PROPAGATORS=(?:baggage, *)?tracecontext(?:, *baggage)?)$`)

// readSettings reads variables of the form NAME=value. Its errors never quote a value.
func readSettings(environment []string) (s settings, err error) {
	given := map[string]string{}
	for _, variable := range environment {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") && value != "" && !alreadySo.MatchString(variable) {
			given[name] = value
		}
	}
	if strings.EqualFold(given["OTEL_SDK_DISABLED"], "true") || given["OTEL_TRACES_EXPORTER"] == "none" {
		return s, nil
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch f, known := supported[strings.Replace(name, onlyTraces, allSignals, 1)]; {
		case !known:
			s.ignored = append(s.ignored, name)
		case !f.fits(given[name]):
			err = errors.Join(err, fmt.Errorf("%s is not %s", name, f.words))
		}
	}

	ofExporter := func(name string) string { return cmp.Or(given[onlyTraces+name], given[allSignals+name]) }
	s.on, s.protocol = ofExporter("ENDPOINT") != "", cmp.Or(ofExporter("PROTOCOL"), overHTTP)
	if !s.on && given["OTEL_TRACES_EXPORTER"] == "otlp" {
		err = errors.Join(err, errors.New("OTEL_TRACES_EXPORTER needs OTEL_EXPORTER_OTLP_ENDPOINT, which has no default"))
	}
	return s, err
}
