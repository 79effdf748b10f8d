// Command embed runs acpd's kernel in a program of its own, and gives the model one more tool.
// It uses the same settings, keys and data as acpd.
//
//	go run ./examples/embed "How many days are there until 2030?"
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"acpd/actor"
	"acpd/event"
	"acpd/kernel"
	"acpd/toolbridge"
)

// The tool's schema is made from this type.
type daysArguments struct {
	From string `json:"from" jsonschema_description:"A date such as 2026-12-25."`
	To   string `json:"to"`
}

// planDays says what a call would touch, by which the gate decides whether to ask. Only Run does the work.
func planDays(_ toolbridge.Workspace, args daysArguments) (toolbridge.Action, error) {
	from, fromErr := time.Parse(time.DateOnly, args.From)
	to, toErr := time.Parse(time.DateOnly, args.To)
	return toolbridge.Action{
		Title: "Count the days from " + args.From + " to " + args.To, Kind: event.KindOther,
		Access: []toolbridge.Access{{Verb: toolbridge.Attend}},
		Run: func(context.Context, func(string)) (event.Result, error) {
			days := (to.Unix() - from.Unix()) / (24 * 60 * 60)
			return event.Result{Content: []event.Content{event.Text(fmt.Sprint(days))}}, nil
		},
	}, errors.Join(fromErr, toErr)
}

func main() {
	if err := ask(context.Background(), strings.Join(os.Args[1:], " ")); err != nil {
		log.Fatal(err)
	}
}

func ask(ctx context.Context, question string) error {
	app, err := kernel.Start(ctx, kernel.Options{
		Tools: []toolbridge.Tool{toolbridge.New("days_between", "Counts the days between two dates.", planDays)},
	})
	if err != nil {
		return err
	}
	defer app.Close()
	service := app.Service()

	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	session, err := service.NewSession(kernel.Setup{Dir: dir})
	if err != nil {
		return err
	}
	events, err := service.Subscribe(session.ID)
	if err != nil {
		return err
	}
	// No client is attached, so a call that needs consent is refused. See Service.Attach.
	ticket, err := service.Prompt(session.ID, actor.Prompt{Content: []event.Content{event.Text(question)}, Literal: true})
	if err != nil {
		return err
	}
	for e := range events.Follow(ctx) {
		switch body := e.Body.(type) {
		case event.Delta:
			if body.Stream == event.StreamText {
				fmt.Print(body.Text)
			}
		case event.CallProposed:
			fmt.Printf("[%s]\n", body.Title)
		case event.TurnEnded:
			fmt.Println()
			_, err = ticket.Wait()
			return err
		}
	}
	return errors.New("the session was closed")
}
