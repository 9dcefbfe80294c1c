package api

import (
	"context"
	"log/slog"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"parley/shared/account"
	"parley/shared/domain"
	"parley/shared/telemetry"
)

// MaxRequestTime is the longest that a request, and so a turn, may take.
const MaxRequestTime = 280 * time.Second

// Server serves a list of routes.
type Server struct {
	accounts *account.Service
	logger   *slog.Logger
	origins  []string
	mux      *http.ServeMux
}

// NewServer makes a handler of routes. Browsers may call it from the given origins.
func NewServer(accounts *account.Service, logger *slog.Logger, corsOrigins []string, routes []Route) *Server {
	server := &Server{accounts: accounts, logger: logger, origins: corsOrigins, mux: http.NewServeMux()}
	methods := map[string][]string{}
	for _, route := range routes {
		server.mux.Handle(route.Method+" "+route.Path, server.handler(route.Name, route.serve))
		methods[route.Path] = append(methods[route.Path], route.Method)
	}
	// A second mux finds the path alone, since a pattern without a method would
	// clash with a wider path that has one.
	paths := http.NewServeMux()
	for pattern, allowed := range methods {
		paths.Handle(pattern, server.handler("wrongMethod", func(_ context.Context, call *Call) error {
			call.writer.Header().Set("Allow", strings.Join(allowed, ", "))
			return domain.Errorf(domain.CodeWrongMethod, "This route takes %s", strings.Join(allowed, ", "))
		}))
	}
	paths.Handle("/", server.handler("unknown", refuseUnknown))
	server.mux.Handle("/", paths)
	return server
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if AnswerCORS(w, r, s.origins) {
		return
	}
	// The mux would redirect these, and a client may follow a redirect with a GET.
	if escaped := r.URL.EscapedPath(); path.Clean(escaped) != escaped {
		s.handler("unknown", refuseUnknown).ServeHTTP(w, r)
		return
	}
	s.mux.ServeHTTP(w, r)
}

func refuseUnknown(_ context.Context, call *Call) error {
	if route := call.Request.URL.Path; strings.HasPrefix(route, "/api/v1/sparks//") {
		return domain.Invalidf("Spark ID is required")
	}
	return domain.NotFound("Route")
}

// handler runs serve, maps its error to a reply, and logs the request, once.
func (s *Server) handler(name string, serve func(context.Context, *Call) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := requestContext(r)
		defer cancel()
		ctx, span := telemetry.Start(ctx)
		call := &Call{Request: r, RequestID: telemetry.RequestID(ctx), server: s, writer: w, dialect: DialectOf(r.URL.Path)}
		w.Header().Set("X-Request-Id", call.RequestID)
		if call.dialect == Cortex {
			w.Header().Set("X-Snowflake-Request-Id", call.RequestID)
		}

		err := telemetry.Recovering(func() error { return serve(ctx, call) })()
		level, attrs := slog.LevelInfo, make([]slog.Attr, 0, 4)
		if err != nil {
			failure := domain.Explain(ctx, err)
			call.writeError(failure)
			attrs = append(attrs, slog.String("error", failure.Error()))
			if StatusOf(failure.Code) >= http.StatusInternalServerError {
				level = slog.LevelError
				telemetry.Count(ctx, telemetry.ServerErrors, 1)
			}
		}
		call.finish()
		attrs = append(attrs, slog.String("route", name), slog.Int("status", call.status))
		if call.Pass != nil {
			attrs = append(attrs, slog.String("account", call.Caller.Account.ID))
		}
		span.Log(ctx, s.logger, level, "request", attrs...)
	})
}

// requestContext outlives the client, as it does on Lambda: a turn whose client
// went away is finished and stored, and its tokens are counted.
func requestContext(r *http.Request) (context.Context, context.CancelFunc) {
	ctx := context.WithoutCancel(r.Context())
	if telemetry.RequestID(ctx) == "" {
		ctx = telemetry.WithRequestID(ctx, uuid.NewString())
	}
	deadline := time.Now().Add(MaxRequestTime)
	if earlier, ok := r.Context().Deadline(); ok && earlier.Before(deadline) {
		deadline = earlier
	}
	return context.WithDeadline(ctx, deadline)
}

// AnswerCORS marks a reply to an allowed origin, and reports whether it has answered a preflight.
func AnswerCORS(w http.ResponseWriter, r *http.Request, origins []string) bool {
	if len(origins) == 0 {
		return false
	}
	header, origin := w.Header(), r.Header.Get("Origin")
	header.Set("Vary", "Origin")
	if origin == "" || !slices.Contains(origins, origin) && !slices.Contains(origins, "*") {
		return false
	}
	header.Set("Access-Control-Allow-Origin", origin)
	if r.Method != http.MethodOptions {
		header.Set("Access-Control-Expose-Headers", "RateLimit-Limit, RateLimit-Remaining, RateLimit-Reset, Retry-After, X-Request-Id")
		return false
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
	// Keys travel in a header and never in a cookie, so any header may be allowed.
	header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	header.Set("Access-Control-Max-Age", "7200")
	w.WriteHeader(http.StatusNoContent)
	return true
}
