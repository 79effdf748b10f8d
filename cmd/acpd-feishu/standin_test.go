//go:build unix

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/larksuite/oapi-sdk-go/v3/ws"
)

const (
	appID, appSecret = "cli_test", "the-app-secret"
	patience         = time.Minute
)

type object = map[string]any

// standIn is Feishu on the loopback interface, as the SDK's source describes it.
type standIn struct {
	*httptest.Server
	t       *testing.T
	sockets chan *websocket.Conn
	acks    chan int
	posts   chan posted
	// refusals are the codes with which the next posts fail.
	refusals chan int
	socket   *websocket.Conn
	frames   int

	mu    sync.Mutex
	token string
	uuids map[string]bool
	// rateLimitReset is the time before which no post may come.
	rateLimitReset time.Time
}

type posted struct {
	Chat, ReplyTo string
	Elements      []element
}

func newStandIn(t *testing.T) *standIn {
	s := &standIn{t: t, sockets: make(chan *websocket.Conn, 8), acks: make(chan int, 8), posts: make(chan posted, 64), refusals: make(chan int, 8), uuids: map[string]bool{}}
	s.revokeToken()
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+ws.GenEndpointUri, s.endpoint)
	mux.HandleFunc("GET /ws", s.connect)
	mux.HandleFunc("POST /open-apis/auth/v3/tenant_access_token/internal", s.login)
	mux.HandleFunc("GET /open-apis/bot/v3/info", s.withToken(func(w http.ResponseWriter, _ *http.Request) {
		respond(w, 0, object{"bot": object{"open_id": "ou_bot"}})
	}))
	mux.HandleFunc("GET /open-apis/im/v1/messages/{message}/resources/img_1", s.withToken(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("type") == "image" {
			_ = png.Encode(w, image.NewGray(image.Rect(0, 0, 8, 8)))
		}
	}))
	mux.HandleFunc("POST /open-apis/im/v1/messages", s.withToken(s.post))
	mux.HandleFunc("POST /open-apis/im/v1/messages/{message}/reply", s.withToken(s.post))
	s.Server = httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return s
}

func respond(w http.ResponseWriter, code int, body object) {
	w.Header().Set("Content-Type", "application/json")
	if body["code"] = code; code != 0 {
		w.WriteHeader(http.StatusBadRequest)
	}
	_ = json.NewEncoder(w).Encode(body)
}

func (s *standIn) revokeToken() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.token = cmp.Or(s.token, "tenant-token-") + "x"
}

func (s *standIn) currentToken() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.token
}

func (s *standIn) login(w http.ResponseWriter, r *http.Request) {
	var app map[string]string
	if _ = json.NewDecoder(r.Body).Decode(&app); app["app_id"] != appID || app["app_secret"] != appSecret {
		respond(w, 10014, object{"msg": "app secret invalid: " + app["app_secret"]})
		return
	}
	respond(w, 0, object{"tenant_access_token": s.currentToken(), "expire": 7200})
}

func (s *standIn) withToken(handle http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+s.currentToken() {
			respond(w, codeTokenInvalid, object{"msg": "invalid access token"})
			return
		}
		handle(w, r)
	}
}

func (s *standIn) endpoint(w http.ResponseWriter, r *http.Request) {
	var app ws.BootstrapRequest
	if _ = json.NewDecoder(r.Body).Decode(&app); app.AppID != appID || app.AppSecret != appSecret {
		respond(w, ws.AuthFailed, object{})
		return
	}
	respond(w, 0, object{"data": ws.Endpoint{
		Url:          "ws://" + r.Host + "/ws?device_id=1&service_id=7",
		ClientConfig: &ws.ClientConfig{ReconnectCount: -1, ReconnectInterval: 1, PingInterval: 120},
	}})
}

func (s *standIn) connect(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer socket.CloseNow() //nolint:errcheck // it has ended
	for s.sockets <- socket; ; {
		var frame ws.Frame
		if _, data, err := socket.Read(context.Background()); err != nil || frame.Unmarshal(data) != nil {
			return
		}
		if ws.FrameType(frame.Method) == ws.FrameTypeControl {
			frame.Headers = ws.Headers{{Key: ws.HeaderType, Value: string(ws.MessageTypePong)}}
			_ = write(socket, frame)
			continue
		}
		var ack ws.Response
		_ = json.Unmarshal(frame.Payload, &ack)
		s.acks <- ack.StatusCode
	}
}

func write(socket *websocket.Conn, frame ws.Frame) error {
	data, _ := frame.Marshal()
	return socket.Write(context.Background(), websocket.MessageBinary, data)
}

func (s *standIn) post(w http.ResponseWriter, r *http.Request) {
	select {
	case code := <-s.refusals:
		if code == codeRateLimited {
			w.Header().Set("X-Ogw-Ratelimit-Reset", "1")
			s.mu.Lock()
			s.rateLimitReset = time.Now().Add(time.Second)
			s.mu.Unlock()
		}
		respond(w, code, object{"msg": "refused, for " + r.Header.Get("Authorization")})
		return
	default:
	}
	var (
		request map[string]string
		post    map[string]content
	)
	body, _ := io.ReadAll(r.Body)
	err := cmp.Or(json.Unmarshal(body, &request), json.Unmarshal([]byte(request["content"]), &post))
	p := posted{Chat: request["receive_id"], ReplyTo: r.PathValue("message")}
	if addressed := p.ReplyTo != "" || r.URL.Query().Get("receive_id_type") == "chat_id"; err != nil || !addressed || request["msg_type"] != "post" || len(body) > 30_000 || len(request["uuid"]) > 50 {
		s.t.Errorf("Feishu would refuse these %d bytes: %.300s", len(body), body)
	}
	for _, paragraph := range post["zh_cn"].Paragraphs {
		p.Elements = append(p.Elements, paragraph...)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if remaining := time.Until(s.rateLimitReset); remaining > 0 {
		s.t.Errorf("a post came %v before the rate limit was reset", remaining)
	}
	if !s.uuids[request["uuid"]] {
		s.uuids[request["uuid"]] = true
		s.posts <- p
	}
	respond(w, 0, object{})
}

func await[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatalf("no %T has come", value)
	}
	return value
}

func (s *standIn) awaitBot() {
	s.t.Helper()
	s.socket = await(s.t, s.sockets)
}

// deliver sends an event in one frame, and returns once it has been acknowledged.
func (s *standIn) deliver(event string) {
	s.t.Helper()
	s.frames++
	frame := ws.Frame{SeqID: uint64(s.frames), Service: 7, Method: int32(ws.FrameTypeData), Payload: []byte(event), Headers: ws.Headers{
		{Key: ws.HeaderType, Value: string(ws.MessageTypeEvent)}, {Key: ws.HeaderMessageID, Value: strconv.Itoa(s.frames)},
		{Key: ws.HeaderSum, Value: "1"}, {Key: ws.HeaderSeq, Value: "0"},
	}}
	if err := write(s.socket, frame); err != nil {
		s.t.Fatal(err)
	}
	if code := await(s.t, s.acks); code != http.StatusOK {
		s.t.Fatalf("the event was answered with %d", code)
	}
}

// expect checks the very next post.
func (s *standIn) expect(want string) posted {
	s.t.Helper()
	p := await(s.t, s.posts)
	if !strings.Contains(fmt.Sprint(p.Elements), want) {
		s.t.Fatalf("the next post lacks %q: %+v", want, p)
	}
	return p
}
