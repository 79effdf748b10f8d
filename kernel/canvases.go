package kernel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"acpd/internal/extension/canvas"
	"acpd/internal/extension/spending"
	"acpd/sampler"
)

type (
	// Canvas is a board of text, images and videos. See docs/canvas.md.
	Canvas = canvas.Canvas
	// CanvasSummary is what a list shows of a [Canvas].
	CanvasSummary = canvas.Summary
	// CanvasEdit is one step of [Service.EditCanvas].
	CanvasEdit = canvas.Edit
	// CanvasChange is the part of a [CanvasEdit] that says what to do.
	CanvasChange = canvas.Change
	// CanvasKind is the kind of a node, or of what it generates.
	CanvasKind = canvas.Kind
	// StaleCanvas is the error for a revision that is no longer the present one.
	StaleCanvas = canvas.Stale
)

// Canvases lists those of a directory, or all if that is empty, latest first.
func (s *Service) Canvases(dir string) ([]CanvasSummary, error) {
	if real, err := filepath.EvalSymlinks(dir); err == nil && dir != "" {
		dir = real
	}
	return s.canvases.List(dir)
}

// NewCanvas makes an empty one in a project.
func (s *Service) NewCanvas(dir, title string) (Canvas, error) {
	if err := checkDir("the project's directory", dir); err != nil {
		return Canvas{}, err
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return Canvas{}, err
	}
	return s.canvases.Create(dir, title)
}

// Canvas returns one by its id.
func (s *Service) Canvas(id string) (Canvas, error) { return s.canvases.Get(id) }

// EditCanvas makes all the edits or none, and only if revision is the present one.
func (s *Service) EditCanvas(id string, revision int, edits []CanvasEdit) (Canvas, error) {
	return s.canvases.Edit(id, revision, edits)
}

// Generate starts a generation node in the background, if revision is the present one.
func (s *Service) Generate(id, node string, revision int) (Canvas, error) {
	return s.canvases.Generate(s.sessions.root, id, node, revision)
}

// CancelGeneration stops one, in any process.
func (s *Service) CancelGeneration(id, node string) (Canvas, error) {
	return s.canvases.Cancel(id, node)
}

// DeleteCanvas also removes its artifacts.
func (s *Service) DeleteCanvas(id string) error { return s.canvases.Delete(id) }

func (s *Service) canvasHost(spendingLimit func() (spending.Limit, error)) canvas.Host {
	return canvas.Host{
		Route:         s.mediaRoute,
		SpendingLimit: spendingLimit,
		Artifact: func(id string) (io.ReadCloser, error) {
			file, _, err := s.OpenArtifact(id)
			if errors.Is(err, ErrNoArtifact) {
				err = &Invalid{Reason: err.Error()}
			}
			return file, err
		},
	}
}

func (s *Service) mediaRoute(ctx context.Context, output canvas.Kind, model string) (sampler.Route, error) {
	settings, err := s.models.Settings()
	if err != nil {
		return sampler.Route{}, err
	}
	usual, example := settings.ImageModel, "gpt-image-1"
	if output == canvas.Video {
		usual, example = settings.VideoModel, "sora-2"
	}
	if model = cmp.Or(model, usual); model == "" {
		return sampler.Route{}, &Unavailable{What: string(output) + "_model",
			Reason: fmt.Sprintf(`no %s model is set; give the node one, or put %[1]s_model = "openai/%s" in config.toml`, output, example)}
	} else if err := s.models.checkName(model); err != nil {
		return sampler.Route{}, err
	}
	return s.models.route(ctx, model)
}
