package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"

	"cepbench/cepws"
	"cepbench/cepws/client"
	"cepbench/internal/lang/rule"
)

// A Translator is Instance.Translate without a running instance.
type Translator func(r *rule.Rule) (deploy cepws.Rule, own bool, err error)

// Translator learns the engine's rule languages in the lightest way: from its kind if
// that tells, else by asking it. An attached engine is not reset.
func (t *Target) Translator(ctx context.Context, log io.Writer) (Translator, error) {
	languages, err := t.languages(ctx, log)
	return func(r *rule.Rule) (cepws.Rule, bool, error) { return t.dialects.Translate(r, languages) }, err
}

func (t *Target) languages(ctx context.Context, log io.Writer) ([]string, error) {
	switch {
	case t.Kind.Dialect != nil:
		return []string{t.Kind.Dialect.Language}, nil
	case t.Attached():
		client, err := client.New(t.address, t.token)
		if err != nil {
			return nil, err
		}
		defer client.Close()
		ctx, cancel := context.WithTimeout(ctx, startTimeout)
		defer cancel()
		info, err := client.GetInfo(ctx)
		if err != nil {
			return nil, fmt.Errorf("engine %s: %w", t.Name, errors.Join(err, t.tokenWithheld))
		}
		return info.Languages, nil
	}
	in, err := t.Start(ctx, log)
	if err != nil {
		return nil, err
	}
	defer in.Stop()
	return in.Info.Languages, nil
}
