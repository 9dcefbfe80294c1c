package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"

	"parley/shared/domain"
)

// These stand in for the errors of net/http, which quote the link.
var (
	errNotWeb      = errors.New("fetch: not an http or https link")
	errRedirects   = errors.New("fetch: too many redirects")
	errTooLarge    = errors.New("fetch: over the size limit")
	errTooSlow     = errors.New("fetch: the server is too slow")
	errCertificate = errors.New("fetch: the certificate is not trusted")
	errUnreachable = errors.New("fetch: the server is unreachable")
)

// statusError is the HTTP status of a reply that was not a success.
type statusError int

func (e statusError) Error() string { return fmt.Sprintf("fetch: status %d", int(e)) }

// IsBusy reports whether a download failed with a status that asks for a later attempt.
func IsBusy(err error) bool {
	status, _ := errors.AsType[statusError](err)
	busy := []statusError{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
	return slices.Contains(busy, status)
}

// explain names the cause of a failed download.
func explain(ctx context.Context, err error) *domain.Error {
	if status, ok := errors.AsType[statusError](err); ok {
		return domain.Invalidf("The link's server answered %d %s", int(status), http.StatusText(int(status))).Because(status)
	}
	_, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, isLookup := errors.AsType[*net.DNSError](err)
	switch {
	case errors.Is(context.Cause(ctx), errTooSlow):
		return domain.Invalidf("The link's server sends too slowly: under %d KB in %s", progressBytes>>10, progressTime).Because(errTooSlow)
	case isDiskFault(err):
		return domain.AsError(domain.StorageFailed(err))
	case ctx.Err() != nil:
		return domain.Errorf(domain.CodeTimeout, "The link's server did not answer in time").Because(ctx.Err())
	case errors.Is(err, errPrivate):
		return domain.Invalidf("The link leads to a private address, which is not fetched").Because(errPrivate)
	case errors.Is(err, errNotWeb):
		return domain.Invalidf("Only http and https links are fetched").Because(errNotWeb)
	case errors.Is(err, errRedirects):
		return domain.Invalidf("The link redirects more than %d times", maxRedirects).Because(errRedirects)
	case errors.Is(err, errTooLarge):
		return domain.Errorf(domain.CodeTooLarge, "The file is larger than %d MB", domain.MaxFileBytes>>20).Because(errTooLarge)
	case isCertificate:
		return domain.Invalidf("The link's server has a certificate that is not trusted").Because(errCertificate)
	case isLookup:
		return domain.Invalidf("The link's host was not found").Because(errUnreachable)
	}
	return domain.Invalidf("The connection to the link's server failed").Because(errUnreachable)
}
