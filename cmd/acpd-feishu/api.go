package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"

	"acpd/internal/client/channel"
	"acpd/internal/extension/bot"
)

// feishu is a [channel.Platform].
type feishu struct {
	config *larkcore.Config
	token  *tokenCache
}

// open does without the SDK's own client, which would link every service that Feishu has.
func open(settings bot.Settings) channel.Platform {
	token := &tokenCache{}
	config := &larkcore.Config{
		BaseUrl: settings.URL, AppId: settings.AppID, AppSecret: settings.Secret, AppType: larkcore.AppTypeSelfBuilt,
		EnableTokenCache: true, TokenCache: token, Logger: silence{}, ReqTimeout: time.Minute,
	}
	larkcore.NewCache(config)
	larkcore.NewSerialization(config)
	larkcore.NewHttpClient(config)
	return &feishu{config, token}
}

// apiError is Feishu's answer to a request that has failed.
type apiError struct {
	Code    int    `json:"code"`
	Message string `json:"msg"`
}

func (e *apiError) Error() string { return fmt.Sprintf("%.300s (code %d)", e.Message, e.Code) }

// The codes that are told apart.
const (
	firstMessageCode, lastMessageCode = 230000, 239999
	codeTooFrequent                   = 230020
	codeBeingSent                     = 230049
	codeRateLimited                   = 99991400
	codeTokenInvalid                  = 99991663
)

// maxRetryAfter keeps a retry within the hour for which Feishu deduplicates a uuid.
const maxRetryAfter = 10 * time.Minute

// final reports whether the fault lies with a message or its chat, and not with the moment or the app.
func (e *apiError) final() bool {
	return e.Code >= firstMessageCode && e.Code <= lastMessageCode && e.Code != codeTooFrequent && e.Code != codeBeingSent
}

// call returns the body of a response that reports no failure.
func (f *feishu) call(ctx context.Context, request larkcore.ApiReq) ([]byte, error) {
	body, err := f.callOnce(ctx, request)
	if failure, ok := errors.AsType[*apiError](err); ok && failure.Code == codeTokenInvalid {
		_ = f.token.Set(ctx, "", "", 0)
		return f.callOnce(ctx, request)
	}
	return body, err
}

func (f *feishu) callOnce(ctx context.Context, request larkcore.ApiReq) ([]byte, error) {
	request.SupportedAccessTokenTypes = []larkcore.AccessTokenType{larkcore.AccessTokenTypeTenant}
	response, err := larkcore.Request(ctx, &request, f.config)
	if login, ok := errors.AsType[larkcore.CodeError](err); ok {
		return nil, fmt.Errorf("%w; check app_id, the secret and the domain", &apiError{login.Code, login.Msg})
	} else if _, garbled := errors.AsType[*json.SyntaxError](err); garbled {
		return nil, errors.New("its answer is not JSON; check the domain, and any proxy")
	} else if err != nil {
		return nil, err
	}
	var failure apiError
	switch {
	case json.Unmarshal(response.RawBody, &failure) == nil && failure.Code != 0:
		failure.Message = f.token.conceal(failure.Message)
		err = &failure
	case response.StatusCode != http.StatusOK:
		err = fmt.Errorf("it answered with the status %d", response.StatusCode)
	default:
		return response.RawBody, nil
	}
	if response.StatusCode == http.StatusTooManyRequests || failure.Code == codeRateLimited || failure.Code == codeTooFrequent {
		if seconds, _ := strconv.ParseFloat(response.Header.Get("X-Ogw-Ratelimit-Reset"), 64); seconds > 0 {
			err = &channel.RateLimitError{Err: err, RetryAfter: time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second))}
		}
	}
	return nil, err
}

// ownID tells a mention of this bot from any other.
func (f *feishu) ownID(ctx context.Context) (string, error) {
	body, err := f.call(ctx, larkcore.ApiReq{HttpMethod: http.MethodGet, ApiPath: "/open-apis/bot/v3/info"})
	if err != nil {
		return "", err
	}
	var info struct {
		Bot person `json:"bot"`
	}
	if json.Unmarshal(body, &info) != nil || info.Bot.OpenID == "" {
		return "", errors.New("the app has no bot; add that feature to it, and publish a version")
	}
	return info.Bot.OpenID, nil
}

func (f *feishu) Image(ctx context.Context, message, key string) ([]byte, error) {
	return f.call(ctx, larkcore.ApiReq{
		HttpMethod: http.MethodGet, ApiPath: "/open-apis/im/v1/messages/:message/resources/:key",
		PathParams: larkcore.PathParams{"message": message, "key": key}, QueryParams: larkcore.QueryParams{"type": {"image"}},
	})
}

// tokenCache holds the app's one token. The SDK's own cache cannot be told that a token is no longer valid, as after a machine has slept.
type tokenCache struct {
	mu      sync.Mutex
	token   string
	expires time.Time
}

func (c *tokenCache) Set(_ context.Context, _, token string, life time.Duration) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.token, c.expires = token, time.Now().Add(life)
	return nil
}

func (c *tokenCache) Get(context.Context, string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().After(c.expires) {
		return "", nil
	}
	return c.token, nil
}

func (c *tokenCache) conceal(text string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.token == "" {
		return text
	}
	return strings.ReplaceAll(text, c.token, "[token]")
}
