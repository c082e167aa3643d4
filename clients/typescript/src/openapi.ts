// Generated from /openapi.json by "make typescript-types". Do not edit.

export interface paths {
    "/healthz": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Say that the process is alive */
        get: operations["health"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/metrics": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get the metrics, for Prometheus */
        get: operations["metrics"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/readyz": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Say whether runs can be taken */
        get: operations["readiness"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/engines": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the available engines, with their modules and the limits */
        get: operations["listEngines"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/explain": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Say whether code would run, and where, without running it */
        post: operations["explain"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/files": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the user's files, oldest first */
        get: operations["listFiles"];
        put?: never;
        /** Store the body, or a form's part named file, for runs to use by its id */
        post: operations["uploadFile"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/files/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a file's name, size and expiry */
        get: operations["getFile"];
        put?: never;
        post?: never;
        /** Delete a file */
        delete: operations["deleteFile"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/files/{id}/content": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Download a file */
        get: operations["downloadFile"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/files/{id}/describe": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Say what is in a CSV, .xlsx, Parquet or JSON file */
        get: operations["describeFile"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/notebooks": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the user's notebooks */
        get: operations["listNotebooks"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/notebooks/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a notebook's steps, variables and files */
        get: operations["getNotebook"];
        put?: never;
        post?: never;
        /** Delete a notebook */
        delete: operations["deleteNotebook"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/notebooks/{name}/rollback": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Go back to before a step, and forget it and later ones */
        post: operations["rollBackNotebook"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/run": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Run code in a new sandbox. Whatever the code does, the status is 200 */
        post: operations["run"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/runs": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the audit records of the newest runs of the key's users, oldest first */
        get: operations["listRuns"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/runs/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get the audit record of a run that has ended */
        get: operations["getRun"];
        put?: never;
        post?: never;
        /** End a run that has waited for tools */
        delete: operations["endRun"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/runs/{id}/resume": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Answer a run's calls, and get its next calls or its result. It is safe to repeat */
        post: operations["resume"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/stubs": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Write tools as Python signatures and docstrings, for a model's prompt */
        post: operations["stubs"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        Bundle: {
            action?: string;
            data: {
                [key: string]: unknown;
            };
            display_id?: string;
            metadata: unknown;
        };
        CallRecord: {
            /** Format: int64 */
            argument_bytes: number;
            arguments_sha256: string;
            name: string;
            /** Format: int64 */
            result_bytes: number;
            status: string;
            /** Format: double */
            wall_ms: number;
        };
        ColumnDescription: {
            commonest: components["schemas"]["ValueCount"][] | null;
            /** Format: int64 */
            distinct: number;
            max: unknown;
            min: unknown;
            /** Format: int64 */
            missing: number;
            name: string;
            type: string;
        };
        Description: {
            /** Format: int64 */
            bytes: number;
            columns: components["schemas"]["ColumnDescription"][] | null;
            dialect: components["schemas"]["Dialect"];
            flagged: components["schemas"]["FlaggedCell"][] | null;
            format: string;
            name: string;
            notes: string[] | null;
            pandas: string;
            /** Format: int64 */
            rows: number;
            sample: (unknown[] | null)[] | null;
            sheet?: string;
            sheets?: string[] | null;
            /** Format: int64 */
            total_columns: number;
            /** Format: int64 */
            total_flagged: number;
        };
        Dialect: {
            decimal: string;
            delimiter: string;
            encoding: string;
            escape: string;
            gzip: boolean;
            header: boolean;
            newline: string;
            quote: string;
            /** Format: int64 */
            skip_rows: number;
        };
        Display: {
            base64: string;
            bundle?: components["schemas"]["Bundle"];
            mime: string;
        };
        Egress: {
            /** Format: int64 */
            count: number;
            destination: string;
            kind: string;
            outside: boolean;
        };
        EngineList: {
            engines: components["schemas"]["Info"][] | null;
            limits: components["schemas"]["Limits"];
        };
        Error: {
            file?: string;
            /** Format: int64 */
            line?: number;
            message: string;
            rule?: string;
            traceback?: string;
            type: string;
        };
        Explanation: {
            engine: string;
            error?: components["schemas"]["Error"];
            imports: string[] | null;
            route: components["schemas"]["Route"];
            verdict: string;
        };
        Failure: {
            error: components["schemas"]["Problem"];
        };
        File: {
            /** @description The content, in base64 */
            base64?: string | null;
            /** @description An upload of the same user */
            id?: string | null;
            /** @description If the notebook was given this very content before, the file stays as earlier steps left it */
            keep_edits?: boolean | null;
            /** @description A relative path. With id, it defaults to the upload's name */
            name?: string | null;
            /** @description The content. Give exactly one of text, base64 and id */
            text?: string | null;
        };
        FileList: {
            files: components["schemas"]["Upload"][] | null;
        };
        FlaggedCell: {
            column: string;
            /** Format: int64 */
            row: number;
            text: string;
        };
        Health: {
            /** @enum {string} */
            status: "ok";
        };
        Info: {
            isolation: string;
            /** Format: int64 */
            max_memory_bytes?: number;
            modules: string[] | null;
            name: string;
            packages: string[] | null;
            processes: boolean;
            python: string;
            threads: boolean;
        };
        LeftBehind: {
            name: string;
            reason: string;
        };
        Limits: {
            /** Format: int64 */
            code_bytes: number;
            /** Format: int64 */
            display_bytes: number;
            /** Format: int64 */
            displays: number;
            /** Format: int64 */
            input_bytes: number;
            /** Format: int64 */
            input_files: number;
            /** Format: int64 */
            memory_bytes: number;
            /** Format: int64 */
            output_bytes: number;
            /** Format: int64 */
            processes: number;
            /** Format: int64 */
            request_bytes: number;
            /** Format: int64 */
            stdin_bytes: number;
            /** Format: int64 */
            timeout_ms: number;
            /** Format: int64 */
            value_bytes: number;
            /** Format: int64 */
            written_bytes: number;
            /** Format: int64 */
            written_files: number;
        };
        Notebook: {
            /** Format: int64 */
            bytes: number;
            contents?: components["schemas"]["NotebookItem"][] | null;
            /** Format: date-time */
            expires?: string;
            name: string;
            steps: components["schemas"]["PastStep"][] | null;
            user: string;
        };
        NotebookItem: {
            /** Format: int64 */
            bytes?: number;
            code?: string;
            detail?: string;
            kind: string;
            name: string;
        };
        NotebookList: {
            notebooks: components["schemas"]["Notebook"][] | null;
        };
        NotebookStep: {
            left_behind: components["schemas"]["LeftBehind"][] | null;
            name: string;
            revived: string[] | null;
            /** Format: int64 */
            step: number;
        };
        PastStep: {
            run: string;
            status: string;
            /** Format: int64 */
            step: number;
            /** Format: date-time */
            time: string;
        };
        Problem: {
            /** @description The cause, and what to do next */
            message: string;
            /** @description A name for the status, such as InvalidRequest */
            type: string;
        };
        Request: {
            /** @description Gives the value and each display a bundle, which has all of its forms, as for Jupyter */
            bundles?: boolean | null;
            /**
             * @description Python, run as __main__ in /mnt/data
             * @example 6 * 7
             */
            code: string;
            /** @description auto, wasm or gvisor. By default the router chooses */
            engine?: string | null;
            /** @description Inputs, which the code finds in /mnt/data */
            files?: components["schemas"]["File"][] | null;
            /**
             * Format: int64
             * @description Lowers the configured memory limit
             */
            memory_bytes?: number | null;
            /** @description A notebook of the user, whose variables and files the code finds */
            notebook?: string | null;
            /** @description Takes the code for plain Python, with no magics or other habits of a notebook's cell */
            script?: boolean | null;
            /** @description The code's standard input */
            stdin?: string | null;
            /**
             * Format: double
             * @description Lowers the configured time limit
             */
            timeout_ms?: number | null;
            /** @description Functions of the client's that the code may call. The reply can then be that the run waits */
            tools?: components["schemas"]["Tool"][] | null;
            /** @description An end user beneath the key's user */
            user?: string | null;
        };
        Result: {
            displays: components["schemas"]["Display"][] | null;
            engine: string;
            error?: components["schemas"]["Error"];
            /** Format: int64 */
            exit_code: number;
            files: components["schemas"]["ResultFile"][] | null;
            id: string;
            notebook?: components["schemas"]["NotebookStep"];
            route: components["schemas"]["Route"];
            status: string;
            stderr: string;
            stdout: string;
            truncated: string[] | null;
            usage: components["schemas"]["Usage"];
            value?: components["schemas"]["Value"];
        };
        ResultFile: {
            base64: string;
            name: string;
            /** Format: int64 */
            size: number;
        };
        Resumption: {
            /** @description One for each call that the run waits for */
            results: components["schemas"]["ToolResult"][] | null;
            /** @description With false the reply is 204, at once. It is for a client that follows the run's stream */
            wait?: boolean | null;
        };
        Route: {
            escalated: boolean;
            reason: string;
        };
        RunPage: {
            /** @description Send it as before, to get earlier runs. It is absent if there are none */
            before?: string;
            /** @description Oldest first */
            runs: components["schemas"]["RunRecord"][] | null;
        };
        RunRecord: {
            calls?: components["schemas"]["CallRecord"][] | null;
            code?: string;
            code_sha256: string;
            egress?: components["schemas"]["Egress"][] | null;
            engine: string;
            error?: string;
            /** Format: int64 */
            error_line?: number;
            error_type?: string;
            /** Format: int64 */
            exit_code: number;
            id: string;
            /** Format: int64 */
            input_bytes: number;
            inputs_sha256?: string;
            limit?: string;
            limit_value?: string;
            notebook?: string;
            route: {
                escalated: boolean;
                reason: string;
            };
            rule?: string;
            status: string;
            /** Format: date-time */
            time: string;
            usage: {
                /** Format: int64 */
                peak_memory_bytes: number;
                /** Format: double */
                wall_ms: number;
            };
            user: string;
            verdict: string;
            /** Format: int64 */
            version: number;
        };
        Stubs: {
            /** @description Python signatures and docstrings, for a model's prompt */
            text: string;
        };
        Tool: {
            /** @description The code awaits it, and calls under asyncio.gather are pending together */
            async?: boolean | null;
            /** @description Its docstring */
            description?: string | null;
            /**
             * @description The function's name in the code
             * @example get_orders
             */
            name: string;
            /** @description The JSON Schema of an object. Positional arguments follow the order of its properties */
            parameters?: unknown;
            /** @description The JSON Schema of the result, for the stubs */
            returns?: unknown;
        };
        ToolCall: {
            arguments: unknown;
            id: string;
            name: string;
        };
        ToolList: {
            /** @description As in a run's request */
            tools?: components["schemas"]["Tool"][] | null;
        };
        ToolResult: {
            /** @description The text of the mayfly.ToolError that the code gets */
            error?: string | null;
            /** @description The call's */
            id: string;
            /** @description Any JSON. Give one of result and error */
            result?: unknown;
        };
        Upload: {
            /** Format: date-time */
            created: string;
            /** Format: date-time */
            expires: string;
            id: string;
            name: string;
            sha256: string;
            /** Format: int64 */
            size: number;
            user: string;
        };
        Usage: {
            /** Format: int64 */
            peak_memory_bytes: number;
            /** Format: double */
            wall_ms: number;
        };
        Value: {
            bundle?: components["schemas"]["Bundle"];
            json?: unknown;
            text: string;
        };
        ValueCount: {
            /** Format: int64 */
            count: number;
            value: unknown;
        };
        Waiting: {
            /** @description Answer them all in one resume */
            calls: components["schemas"]["ToolCall"][] | null;
            /** @description The run, for /v1/runs/{id}/resume */
            id: string;
            /** @enum {string} */
            status: "waiting";
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    health: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Health"];
                };
            };
        };
    };
    metrics: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/plain": string;
                };
            };
        };
    };
    readiness: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Health"];
                };
            };
        };
    };
    listEngines: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["EngineList"];
                };
            };
        };
    };
    explain: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Request"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Explanation"];
                };
            };
        };
    };
    listFiles: {
        parameters: {
            query?: {
                /** @description The end user, beneath the key's user, whose files or notebooks these are */
                user?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["FileList"];
                };
            };
        };
    };
    uploadFile: {
        parameters: {
            query: {
                /**
                 * @description The name under which code finds the file. A form can give it instead
                 * @example sales.csv
                 */
                name: string;
                /** @description The end user, beneath the key's user, whose files or notebooks these are */
                user?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/octet-stream": string;
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Upload"];
                };
            };
        };
    };
    getFile: {
        parameters: {
            query?: {
                /** @description The end user, beneath the key's user, whose files or notebooks these are */
                user?: string;
            };
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Upload"];
                };
            };
        };
    };
    deleteFile: {
        parameters: {
            query?: {
                /** @description The end user, beneath the key's user, whose files or notebooks these are */
                user?: string;
            };
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
        };
    };
    downloadFile: {
        parameters: {
            query?: {
                /** @description The end user, beneath the key's user, whose files or notebooks these are */
                user?: string;
            };
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/octet-stream": string;
                };
            };
        };
    };
    describeFile: {
        parameters: {
            query?: {
                /** @description The end user, beneath the key's user, whose files or notebooks these are */
                user?: string;
                /** @description The sheet of a workbook to describe, if not the first */
                sheet?: string;
                /** @description A JSON object of the keywords of mayfly.read_table, to override its guesses */
                options?: string;
            };
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Description"];
                };
            };
        };
    };
    listNotebooks: {
        parameters: {
            query?: {
                /** @description The end user, beneath the key's user, whose files or notebooks these are */
                user?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["NotebookList"];
                };
            };
        };
    };
    getNotebook: {
        parameters: {
            query?: {
                /** @description The end user, beneath the key's user, whose files or notebooks these are */
                user?: string;
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Notebook"];
                };
            };
        };
    };
    deleteNotebook: {
        parameters: {
            query?: {
                /** @description The end user, beneath the key's user, whose files or notebooks these are */
                user?: string;
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
        };
    };
    rollBackNotebook: {
        parameters: {
            query: {
                /** @description The number of the first step to forget */
                before: number;
                /** @description The end user, beneath the key's user, whose files or notebooks these are */
                user?: string;
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
        };
    };
    run: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Request"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Result"] | components["schemas"]["Waiting"];
                    "text/event-stream": unknown;
                };
            };
        };
    };
    listRuns: {
        parameters: {
            query?: {
                /** @description Only this end user, and those beneath it */
                user?: string;
                /** @description Only the run with this ID */
                id?: string;
                /**
                 * @description Only runs that ended with this status
                 * @example timeout
                 */
                status?: string;
                /** @description Only runs on this engine */
                engine?: string;
                /** @description With true, only runs that reached for the network */
                egress?: boolean;
                /** @description Only since a duration such as 24h, a UTC date or an RFC 3339 time */
                since?: string;
                /** @description The most runs in the reply, from 1 to 1000. The default is 100 */
                limit?: number;
                /** @description Only runs that ended before the one with this ID */
                before?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RunPage"];
                };
            };
        };
    };
    getRun: {
        parameters: {
            query?: {
                /** @description Only this end user, and those beneath it */
                user?: string;
            };
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RunRecord"];
                };
            };
        };
    };
    endRun: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
        };
    };
    resume: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Resumption"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Result"] | components["schemas"]["Waiting"];
                };
            };
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
        };
    };
    stubs: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ToolList"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Stubs"];
                };
            };
        };
    };
}
