package kernel

import (
	"cmp"

	"acpd/event"
)

// PreviewSettings returns the settings that [Service.OpenSession] would give the session id,
// or that [Service.NewSession] would give a new one if id is empty. It opens and changes nothing.
func (s *Service) PreviewSettings(id string, setup Setup) (settings event.Settings, err error) {
	if id == "" {
		err = checkDir("the working directory", setup.Dir)
	} else {
		settings, err = s.readStoredSettings(id, setup.Dir)
	}
	if err != nil {
		return settings, err
	}
	if err := s.CheckChange(setup.Dir, setup.Change); err != nil {
		return settings, err
	}
	if policy, err := s.projects.policy(setup.Dir); err == nil { // the first turn reports a broken file
		settings.Mode = cmp.Or(settings.Mode, policy.Mode)
	}
	settings.Mode = cmp.Or(settings.Mode, event.ModeDefault)
	settings.Model = cmp.Or(settings.Model, s.projects.modelsAt(setup.Dir).KnownDefault().Model)
	s.apply(setup.Change, &settings)
	return settings, nil
}

// readStoredSettings returns the latest settings of the session id, which must work in dir.
func (s *Service) readStoredSettings(id, dir string) (settings event.Settings, _ error) {
	if err := notSubagent(id); err != nil {
		return settings, err
	}
	for e, err := range s.Events(id) {
		if err != nil {
			return settings, err
		}
		switch body := e.Body.(type) {
		case event.SessionStarted:
			if err := checkSessionDir(id, body.Dir, dir); err != nil {
				return settings, err
			}
		case event.Configured:
			settings = body.Settings
		}
	}
	if s.sessions.store.Imported(id) {
		distrust(&settings)
	}
	return settings, nil
}
