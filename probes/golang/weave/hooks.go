package weave

import (
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A hook is code that goes into some functions of a package, to call what _probe adds to it.
type hook struct {
	// in names the functions, as "name" or "Type.name", or the struct types, with spaces between.
	in string
	// at is text within each function that the code replaces. Without it, the code comes first in a function, and last in a struct.
	at string
	// code has $_ for that text, $0 and so on for the receiver and the parameters, and $r0 and so on for the results.
	code string
	// optional says that some supported versions of the package lack the function.
	optional bool
}

const pgx = "github.com/jackc/pgx/v5"

// handling is the code for a ServeHTTP method.
const handling = "defer rlHandling($1, $2)()"

var hooks = map[string][]hook{
	"runtime": {
		{in: "g", code: "rootline rlGoroutine"},
		{in: "_panic", code: "rootline *rlPanic"},
		{in: "newproc newcoro", code: "rlWillSpawn()"},
		{in: "synctestRun", at: "pc := sys.GetCallerPC()", code: "rlWillSpawn(); $_"},
		{in: "newproc1", at: "newg.parentGoid = callergp.goid", code: "$_; rlSpawned(callergp, newg)"},
		{in: "goexit1 coroexit", code: "rlGoroutineEnded()"},
		{in: "gopanic", at: "p.arg = e", code: "$_; rlPanicked(&p)"},
		{in: "gopanic", at: "preprintpanics(&p)", code: "rlMute(1); $_; rlDiedOfPanic(&p)"},
		{in: "_panic.nextDefer", at: "mcall(recovery)", code: "rlRecovered(p); $_"},
		{in: "fatal throw", at: `print("fatal error: ")`, code: "rlDiedOfFault(s); $_"},
		{in: "sighandler", at: "if flags&_SigKill != 0", code: "if flags&(_SigKill|_SigThrow|_SigPanic) != 0 { rlDiedOfSignal() }; $_"},
		{in: "gcSweep", code: "rlForgetDeadObjects()"},
		{in: "freegc", code: "if runtimeFreegcEnabled { rlFreesEarly.Store(true) }", optional: true},
		{in: "syscall_Exit", code: "rlExiting($0)"},
		{in: "main os_beforeExit", at: "racefini()", code: "rlSendRace(nil); rlExiting(0); $_"},
		{
			in: "racecallback", at: "raceSymbolizeCode((*symbolizeCodeContext)(ctx))", optional: true,
			code: "rlAsked := (*symbolizeCodeContext)(ctx); rlPC := rlAsked.pc; $_; rlRaceFrame(rlPC, rlAsked.pc)",
		},
		{in: "main", at: "exit(0)", code: "rlExiting(0); $_"},
	},
	"testing": {
		{in: "common", code: "rootline *rlTest"},
		// A test program that only lists its tests must be heard of too, or it would count as missed.
		{in: "M.Run", code: "rlIsOn()"},
		{in: "tRunner fRunner", code: "$0.rlBegan()"},
		{in: "T.report F.report", code: "$0.rlEnded()"},
		{in: "T.Parallel", code: "$0.rlPause(true); defer $0.rlPause(false)"},
		// What is called to put a failure into words runs only because of it, and would look like its cause.
		{in: "common.Error common.Errorf common.Fatal common.Fatalf", code: "rlMute(1); defer rlMute(-1)"},
		{in: "common.log", code: "$0.rlLogged($1)"},
		{in: "common.callSite", at: "frame := c.frameSkip(skip)", code: "$_; rlLocated(frame)"},
		{in: "common.Fail", code: "$0.rlFailed()"},
		// The probe's own allocations would count.
		{in: "AllocsPerRun", code: "rlMute(1); defer rlMute(-1)"},
		{in: "runExample", code: "rlExampleBegan($0.Name)"},
		{in: "InternalExample.processRunResult", at: "\n\treturn", code: "\n\trlExampleEnded(passed, got, want); return"},
	},
	"os": {
		{in: "StartProcess", code: "defer rlSpawned($0, $1, $2, &$r0)"},
	},
	"log": {
		{in: "Logger.output", at: "*buf = appendOutput(*buf)", code: "rlHeader := len(*buf); $_; rlLogged(*buf, rlHeader)"},
	},
	"log/slog": {
		{in: "Logger.log Logger.logAttrs", at: "_ = l.Handler()", code: "rlLogged(&r); $_"},
		{in: "defaultHandler.Handle", code: "rlSetLocal(rlLocalLogging, true); defer rlSetLocal(rlLocalLogging, nil)"},
	},
	"database/sql": {
		{in: "Tx", code: "rootline int"},
		{in: "Rows", code: "rootline *rlStatement"},
		{in: "DB.QueryContext Conn.QueryContext Tx.QueryContext", code: "defer rlBegin($2, $3, $0).queried(&$r0, &$r1)"},
		{in: "DB.ExecContext Conn.ExecContext Tx.ExecContext", code: "defer rlBegin($2, $3, $0).executed(&$r0, &$r1)"},
		{in: "DB.PrepareContext Conn.PrepareContext Tx.PrepareContext", code: "defer rlBegin($2, nil, $0).prepared(&$r1)"},
		{in: "Stmt.QueryContext", code: "defer rlBegin($0.query, $2, $0.cg).queried(&$r0, &$r1)"},
		{in: "Stmt.ExecContext", code: "defer rlBegin($0.query, $2, $0.cg).executed(&$r0, &$r1)"},
		{in: "driverArgsConnLocked", code: "defer rlBound(&$r0, &$r1)"},
		{in: "Rows.nextLocked", at: "rs.rowsi.Columns()", code: "rs.rootline.named($_)"},
		{in: "Rows.nextLocked", at: "rs.rowsi.Next(rs.lastcols)", code: "$_; rs.rootline.fetched(rs.lastcols, rs.lasterr)"},
		{in: "Rows.close", at: "rs.closed = true", code: "$_; rs.rootline.closed(rs.lasterr, err)"},
		{in: "DB.BeginTx Conn.BeginTx", code: "defer rlBeginTransaction().began(&$r0, &$r1)"},
		{in: "Tx.Commit", code: `defer rlEndTransaction($0, "COMMIT").ended(&$r0)`},
		{in: "Tx.rollback", code: `defer rlEndTransaction($0, "ROLLBACK").ended(&$r0)`},
	},
	pgx: {
		{in: "Conn", code: "rootline int"},
		{in: "baseRows", code: "rootline *rlStatement"},
		{in: "batchResults pipelineBatchResults", code: "rootline *rlBatch"},
		{in: "copyFrom", code: "rootline *rlCopy"},
		{in: "Conn.Exec", code: "defer rlBegin($0, $2, $3).executed(&$r0, &$r1)"},
		{in: "Conn.Query", code: "defer rlBegin($0, $2, $3).queried(&$r0, &$r1)"},
		{in: "batchResults.Exec pipelineBatchResults.Exec", code: "defer $0.rootline.begin($0.qqIdx).executed(&$r0, &$r1)"},
		{in: "batchResults.Query pipelineBatchResults.Query", code: "defer $0.rootline.begin($0.qqIdx).queried(&$r0, &$r1)"},
		{in: "Conn.SendBatch", code: "defer rlBeginBatch($0, $2).sent(&$r0)"},
		{in: "batchResults.Close pipelineBatchResults.Close", code: "defer $0.rootline.closed(&$0.qqIdx)"},
		{in: "ExtendedQueryBuilder.Build", code: "defer $0.rlBuilt($2, $3, &$r0)"},
		{in: "Conn.sanitizeForSimpleQuery", at: "return sanitize.SanitizeSQL(", code: "rlSanitized(sql, args, valueArgs); $_"},
		{in: "copyFrom.run", code: "defer $0.rlBegin().copied(&$r0, &$r1)"},
		{in: "copyFrom.buildCopyBuf", code: "defer $0.rootline.built(&$r0)"},
		{in: "copyFrom.buildCopyBuf", at: "encodeCopyValue(", code: "ct.rootline.encode(i, "},
		{in: "baseRows.Next", at: "rows.resultReader.Values()", code: "$_; rows.rlFetched()"},
		{in: "baseRows.Close", code: "defer $0.rlClosed()"},
	},
	pgx + "/pgconn": {
		{in: "PgConn.Exec PgConn.ExecParams PgConn.ExecPrepared PgConn.ExecBatch PgConn.StartPipeline", code: "rlSending()"},
		{in: "PgConn.CopyFrom PgConn.CopyTo", code: "rlSending()"},
		{in: "PgConn.ExecStatement", code: "rlSending()", optional: true},
	},
	"net": {
		{in: "netFD", code: "rootline bool"},
		{in: "netFD.Write netFD.writeBuffers netFD.writeTo netFD.writeToInet4 netFD.writeToInet6", code: "$0.rlWriting()"},
		{in: "netFD.writeMsg netFD.writeMsgInet4 netFD.writeMsgInet6", code: "$0.rlWriting()"},
	},
	"net/http": append(http2Hooks("http2"), []hook{
		{in: "response", code: "rootline *rlExchange"},
		{in: "body bodyEOFSignal gzipReader readTrackingBody", code: "rootline rlWatchedBody"},
		{in: "serverHandler.ServeHTTP", code: "defer rlServeWriter($1, $2).Served()"},
		{in: "HandlerFunc.ServeHTTP ServeMux.ServeHTTP", code: handling},
		{in: "response.WriteHeader", at: "w.status = code", code: "$_; w.rootline.Answer(code)"},
		{in: "response.write", at: "if dataB != nil {", code: "w.rootline.Wrote(dataB, dataS); $_"},
		{in: "response.ReadFrom", at: "rf.ReadFrom(src)", code: "rf.ReadFrom(w.rootline.copying(src))"},
		{in: "response.Hijack", code: "$0.rootline.hijacked()"},
		{in: "chunkWriter.writeHeader", at: "if discard {", code: "$_ w.rootline.discarding();"},
		{in: "Transport.roundTrip", code: "defer rlSendRequest($1).Answered(&$r0, &$r1)"},
		{in: "Transport.roundTrip", at: "req = setupRewindBody(req)", code: "$_; rlWillSend(req)"},
		{in: "transferWriter.unwrapBody", at: "return r.ReadCloser", code: "return r.rlUnwrapped()"},
		{in: "ClientConn.RoundTrip", code: "defer rlSendOver(nil, $1).Answered(&$r0, &$r1)", optional: true},
		{in: "persistConn.roundTrip", code: "rlConnected($0.conn)"},
		{in: "body.Read bodyEOFSignal.Read gzipReader.Read readTrackingBody.Read", code: "defer $0.rootline.Saw($1, &$r0, &$r1)"},
		{in: "bodyEOFSignal.Close gzipReader.Close readTrackingBody.Close", code: "$0.rootline.Closed()"},
	}...),
	"golang.org/x/net/http2": http2Hooks(""),
	"net/http/httptest": {
		{in: "ResponseRecorder", code: "rootline *rlExchange"},
		{in: "ResponseRecorder.WriteHeader", at: "rw.Code = code", code: "$_; rw.rootline.Answer(code)"},
		{in: "ResponseRecorder.Write", at: "if rw.Body != nil {", code: `rw.rootline.Wrote(buf, ""); $_`},
		{in: "ResponseRecorder.WriteString", at: "if rw.Body != nil {", code: "rw.rootline.Wrote(nil, str); $_"},
	},
	// The handlers of these frameworks take a context of the framework's, and no ResponseWriter.
	"github.com/gin-gonic/gin":    {{in: "Engine.ServeHTTP", code: handling}},
	"github.com/labstack/echo/v4": {{in: "Echo.ServeHTTP", code: handling}},
	"github.com/labstack/echo/v5": {{in: "Echo.ServeHTTP", code: handling}},
}

// http2Hooks returns the hooks of golang.org/x/net/http2. The copy of that package in net/http has a prefix before each name.
func http2Hooks(prefix string) []hook {
	all := []hook{
		{in: "responseWriterState", code: "rootline *rlExchange"},
		{in: "requestBody gzipReader clientStream", code: "rootline rlWatchedBody"},
		{
			in: "serverConn.runHandler", at: "handler(rw, req)",
			code: "rw.rws.rootline = rlServe(req, &rw.rws.handlerHeader); defer rw.rws.rootline.Served(); $_",
		},
		{in: "responseWriterState.writeHeader", at: "rws.status = code", code: "$_; rws.rootline.Answer(code)"},
		{in: "responseWriter.write", at: "if dataB != nil {", code: "rws.rootline.Wrote(dataB, dataS); $_"},
		{in: "ClientConn.RoundTrip", code: "defer rlSendOver($0.tconn, $1).Answered(&$r0, &$r1)"},
		{in: "requestBody.Read gzipReader.Read", code: "defer $0.rootline.Saw($1, &$r0, &$r1)"},
		{in: "gzipReader.Close", code: "$0.rootline.Closed()"},
		{in: "transportResponseBody.Read", code: "defer $0.cs.rootline.Saw($1, &$r0, &$r1)"},
		{in: "transportResponseBody.Close", code: "$0.cs.rootline.Closed()"},
	}
	for i := range all {
		all[i].in = prefix + strings.ReplaceAll(all[i].in, " ", " "+prefix)
	}
	return all
}

var placeholder = regexp.MustCompile(`\$(_|r?\d)`)

// placeHooks adds a package's hooks to its files. The error names a function or a type that is missing or has changed.
func placeHooks(all []hook, files []*source) error {
	wanted := map[string][]hook{}
	for _, h := range all {
		for _, name := range strings.Fields(h.in) {
			wanted[name] = append(wanted[name], h)
		}
	}
	for _, s := range files {
		for n := range ast.Preorder(s.tree) {
			if name := declaredName(n); wanted[name] != nil && s.place(n, wanted[name]) {
				delete(wanted, name)
			}
		}
	}
	for name, missing := range wanted {
		if !missing[0].optional {
			return fmt.Errorf("cannot instrument %s: this version of the library is not supported", name)
		}
	}
	return nil
}

// declaredName returns the name of a function or a struct type as [hook] writes it, and "" for any other node.
func declaredName(n ast.Node) string {
	switch n := n.(type) {
	case *ast.TypeSpec:
		if _, isStruct := n.Type.(*ast.StructType); isStruct {
			return n.Name.Name
		}
	case *ast.FuncDecl:
		if n.Recv == nil {
			return n.Name.Name
		}
		for part := range ast.Preorder(n.Recv.List[0].Type) {
			if name, isName := part.(*ast.Ident); isName {
				return name.Name + "." + n.Name.Name
			}
		}
	}
	return ""
}

// place applies the hooks for one declaration, and reports whether all of them fit.
func (s *source) place(n ast.Node, all []hook) bool {
	f, isFunction := n.(*ast.FuncDecl)
	if !isFunction {
		s.insert(n.End()-1, all[0].code)
		return true
	}
	var params, results []string
	if slices.ContainsFunc(all, func(h hook) bool { return h.at == "" && strings.Contains(h.code, "$") }) {
		params, results = s.signature(f.Recv, f.Type)
	}
	for _, h := range all {
		fits := true
		code := placeholder.ReplaceAllStringFunc(h.code, func(word string) string {
			names := params
			if word == "$_" {
				return h.at
			} else if word[1] == 'r' {
				names = results
			}
			if i, _ := strconv.Atoi(word[len(word)-1:]); i < len(names) {
				return names[i]
			}
			fits = false
			return word
		})
		at := strings.LastIndex(s.textOf(f.Body), h.at)
		switch {
		case at < 0 || !fits:
			return false
		case h.at == "":
			s.insert(f.Body.Lbrace+1, code+";")
		default:
			s.replace(f.Body.Pos()+token.Pos(at), len(h.at), code)
		}
	}
	return true
}
