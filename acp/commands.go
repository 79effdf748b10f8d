package acp

import "time"

// scheduleCommands sends the list of slash commands after the response that opens a session.
// Zed drops a list that arrives before it has drawn the thread, and then rejects every
// slash command. That takes longer for a long thread or on a busy machine, and no
// message says when it is done, so the list is repeated.
func (f *feed) scheduleCommands(isNew bool) {
	const firstDelay = 100 * time.Millisecond
	switch {
	case f.translator.offers.isZed():
		f.commandsDelays = []time.Duration{firstDelay, 500 * time.Millisecond, time.Second, 3 * time.Second, 10 * time.Second}
	case isNew:
		f.commandsDelays = []time.Duration{firstDelay}
	}
	f.startCommandsTimer()
}

func (f *feed) startCommandsTimer() {
	f.commandsDue = nil
	if len(f.commandsDelays) > 0 {
		f.commandsDue = time.After(f.commandsDelays[0])
		f.commandsDelays = f.commandsDelays[1:]
	}
}

func (f *feed) commandsChanged() {
	select {
	case f.newCommands <- struct{}{}:
	default:
	}
}

func (f *feed) sendCommands() {
	if !f.commandsSent && !f.translator.offers.isZed() {
		f.commandsDue = nil
	}
	f.commandsSent = true
	select {
	case <-f.newCommands: // this list includes that change
	default:
	}
	commands, err := f.conn.service.SlashCommands(f.id)
	if err != nil {
		return // the session is closing
	}
	list := commandsUpdate{Kind: "available_commands_update"}
	for _, c := range commands {
		list.AvailableCommands = append(list.AvailableCommands, availableCommand{c.Name, c.Description, commandInput{c.Hint}})
	}
	f.send(list)
}
