// Package config fills a command's flags from the environment and a YAML file.
// The flags are the only list of settings, with their types and defaults.
//
// A flag beats the environment, which beats the file. For a program with the
// prefix INVENTORY, --lock-ttl is INVENTORY_LOCK_TTL, and in the file is ttl
// under lock, or lock.ttl, or lock_ttl. A flag whose value is a [yaml.Unmarshaler]
// is given its part of the file as it is, and so can take a list of mappings.
package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

const fileFlag = "config"

// AddFlag adds --config, which names the file.
func AddFlag(flags *pflag.FlagSet) {
	flags.String(fileFlag, "", "YAML `file` of settings; flags and the environment override it")
}

// Load sets the flags that were not given on the command line. The file may also
// have the keys of others, the program's other commands, which are passed over.
// Any other key, or a bad value, is an error that names it.
func Load(flags *pflag.FlagSet, envPrefix string, others ...*pflag.FlagSet) error {
	if err := loadEnv(flags, envPrefix); err != nil {
		return err
	}
	path, err := flags.GetString(fileFlag)
	if err != nil || path == "" {
		return err
	}
	text, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return fmt.Errorf("--%s: %w", fileFlag, err)
	}
	f := file{flags: flags, others: others, seen: map[string]bool{}}
	if err := f.load(text); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func loadEnv(flags *pflag.FlagSet, prefix string) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		name := prefix + "_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !f.Changed && err == nil {
			if err = flags.Set(f.Name, value); err != nil {
				err = fmt.Errorf("%s: %w", name, err)
			}
		}
	})
	return err
}

type file struct {
	flags  *pflag.FlagSet
	others []*pflag.FlagSet
	seen   map[string]bool
}

func (f *file) load(text []byte) error {
	var doc yaml.Node // nodes keep a value as it was typed, and know its line
	if err := yaml.Unmarshal(text, &doc); err != nil || len(doc.Content) == 0 {
		return err
	}
	if root := doc.Content[0]; root.Kind != yaml.MappingNode && !blank(root) {
		return fmt.Errorf("line %d: want settings of the form key: value", root.Line)
	}
	return f.section("", doc.Content[0])
}

func (f *file) section(prefix string, node *yaml.Node) (err error) {
	for i := 0; i < len(node.Content) && err == nil; i += 2 {
		key, value := prefix+node.Content[i].Value, node.Content[i+1]
		if strings.Contains(key, " ") { // perhaps an API key, so it is not shown
			err = fmt.Errorf("line %d: unknown key, with a space in it", node.Content[i].Line)
		} else if value.Kind == yaml.MappingNode {
			err = f.section(key+".", value)
		} else if err = f.setting(key, value); err != nil {
			err = fmt.Errorf("line %d: %s: %w", node.Content[i].Line, key, err)
		}
	}
	return err
}

var toFlagName = strings.NewReplacer(".", "-", "_", "-")

func (f *file) setting(key string, value *yaml.Node) error {
	name := toFlagName.Replace(key)
	switch {
	case blank(value) && f.knows(func(flag string) bool { return strings.HasPrefix(flag, name+"-") }):
		return nil // a section whose keys are all commented out
	case !f.knows(func(flag string) bool { return flag == name }):
		return errors.New("unknown key")
	case f.seen[name]:
		return errors.New("set twice")
	}
	f.seen[name] = true

	flag := f.flags.Lookup(name)
	if flag == nil || flag.Changed || blank(value) {
		return nil
	}
	if structured, ok := flag.Value.(yaml.Unmarshaler); ok {
		flag.Changed = true
		return structured.UnmarshalYAML(value)
	}
	if list, ok := flag.Value.(pflag.SliceValue); ok && value.Kind == yaml.SequenceNode {
		var items []string
		if err := value.Decode(&items); err != nil {
			return err
		}
		flag.Changed = true
		return list.Replace(items)
	}
	var text string
	if err := value.Decode(&text); err != nil {
		return errors.New("takes one value, not a list")
	}
	return f.flags.Set(name, text)
}

// knows reports whether any of the program's settings has a name that matches.
func (f *file) knows(match func(string) bool) (found bool) {
	for _, flags := range append([]*pflag.FlagSet{f.flags}, f.others...) {
		flags.VisitAll(func(flag *pflag.Flag) { found = found || flag.Name != fileFlag && match(flag.Name) })
	}
	return found
}

func blank(node *yaml.Node) bool { return node.ShortTag() == "!!null" }
