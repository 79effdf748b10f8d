package catalogue

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// modelName is a parsed id. For claude-sonnet-5-6, family is "claude", variant is ["sonnet"] and version is 5.6.
type modelName struct {
	base, family string
	variant      []string
	// version is 0 if the id has none.
	version float64
}

func parseName(id string) modelName {
	name := modelName{base: getBaseName(id)}
	withoutTag, _, _ := strings.Cut(name.base, ":")
	rest := strings.TrimLeftFunc(withoutTag, unicode.IsLetter)
	name.family = strings.TrimSuffix(withoutTag, rest)
	tokens := strings.FieldsFunc(rest, func(r rune) bool { return r == '-' })
	for i, token := range tokens {
		major := strings.TrimSuffix(strings.TrimPrefix(token, "v"), "o") // as in deepseek-v4 and gpt-4o
		switch {
		case !isVersionPart(major):
			if token != "preview" && strings.TrimFunc(token, unicode.IsDigit) != "" {
				name.variant = append(name.variant, token)
			}
		case name.version > 0:
		case major == "35": // Azure's spelling of gpt-3.5
			name.version = 3.5
		case i+1 < len(tokens) && isVersionPart(tokens[i+1]):
			name.version, _ = strconv.ParseFloat(major+"."+tokens[i+1], 64)
		default:
			name.version, _ = strconv.ParseFloat(major, 64)
		}
	}
	return name
}

func isVersionPart(token string) bool {
	return token != "" && len(token) <= 2 && strings.TrimFunc(token, unicode.IsDigit) == ""
}

func (n modelName) isVariantOf(other modelName) bool {
	return n.family == other.family && slices.Equal(n.variant, other.variant)
}

// inheritTraits gives name the limits and features of its newest predecessor in
// models, preferably of the same variant. A model that is older than all of its
// family inherits nothing, because its limits are probably lower.
func inheritTraits(name modelName, models []Model) Match {
	// OpenAI's unversioned and chat models do not share the limits of the GPT series.
	if !Chats(name.base) || name.family == "gpt" && (name.version == 0 || slices.Contains(name.variant, "chat")) {
		return Match{}
	}
	var family, sameVariant []Model
	for _, model := range models {
		other := parseName(model.ID)
		if other.family != name.family || name.version > 0 && other.version > name.version {
			continue
		}
		if other.isVariantOf(name) {
			sameVariant = append(sameVariant, model)
		}
		if name.version == 0 || other.version > 0 {
			family = append(family, model)
		}
	}
	if len(family) == 0 {
		return Match{}
	}
	if len(sameVariant) > 0 && len(name.variant) > 0 {
		family = sameVariant
	}
	newest := slices.MaxFunc(family, func(a, b Model) int { return compareVersions(a.ID, b.ID) })
	priceSource := findHighestPriced(name, models)
	newest.Price = priceSource.Price
	if strings.Contains(name.base, "non-reasoning") {
		newest.ThoughtLevels = []string{}
	}
	return Match{Model: newest, IsInherited: true, PriceSource: priceSource.ID}
}

// findHighestPriced returns the model with the highest rates among those of name's variant, or
// of its family if the variant is new. The family must be in models. OpenAI's pro models
// cost several times as much and get no cache discount, so only another pro model takes their rates.
func findHighestPriced(name modelName, models []Model) Model {
	isPro := func(n modelName) bool {
		return (n.family == "gpt" || n.family == "o") && slices.Contains(n.variant, "pro")
	}
	var relatives []Model
	for _, isRelative := range []func(modelName) bool{
		func(other modelName) bool { return len(name.variant) > 0 && other.isVariantOf(name) },
		func(other modelName) bool {
			return isPro(name) == isPro(other) && (isPro(name) || other.family == name.family)
		},
		func(other modelName) bool { return other.family == name.family },
	} {
		relatives = slices.DeleteFunc(slices.Clone(models), func(m Model) bool { return !isRelative(parseName(m.ID)) })
		if len(relatives) > 0 {
			break
		}
	}
	return slices.MaxFunc(relatives, func(a, b Model) int {
		return cmp.Or(cmp.Compare(a.Price.Output, b.Price.Output), cmp.Compare(a.Price.CacheRead, b.Price.CacheRead))
	})
}

func compareVersions(a, b string) int { return cmp.Compare(parseName(a).version, parseName(b).version) }

// SortNewestFirst sorts ids by the versions in their names, and keeps the order of equal ones.
func SortNewestFirst(ids []string) {
	versions := make(map[string]float64, len(ids))
	for _, id := range ids {
		versions[id] = parseName(id).version
	}
	slices.SortStableFunc(ids, func(a, b string) int { return cmp.Compare(versions[b], versions[a]) })
}

// FindSuccessor returns the newest of candidates that has the family and variant of id, or "".
func FindSuccessor(id string, candidates []string) string {
	name := parseName(id)
	variants := slices.DeleteFunc(slices.Clone(candidates), func(candidate string) bool {
		return strings.Contains(candidate, ":") || !parseName(candidate).isVariantOf(name) // a tag selects other terms, as OpenRouter's :batch does
	})
	if len(variants) == 0 {
		return ""
	}
	return slices.MaxFunc(variants, compareVersions)
}
