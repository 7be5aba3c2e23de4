MODULE GluepathClient
  ! Glues the sole that an indexed belt has brought, with its path from gluepath serve.
  ! The cell file needs service.line, and csv_angles: abb. The controller needs socket messaging.
  ! tGun, wSole and doGlue are your own. Call GpConnect, then GpGlueNext for each sole, from the start pose.
  ! Its syntax has been checked, but it has never run on a controller: try it slowly, with the gun dry.
  RECORD gpanswer
    dnum status;
    dnum request;
    dnum job;
    num total;
    num recipe;
    dnum ticks;
  ENDRECORD

  RECORD gpmove
    num x;
    num y;
    num z;
    num q1;
    num q2;
    num q3;
    num q4;
    num pace;
    num blend;
    num gun;
  ENDRECORD

  LOCAL CONST string gpHost:="192.168.125.100";
  LOCAL CONST num gpPort:=8751;
  LOCAL CONST num gpRoom:=500;
  ! Persistent, because a number that was used lately would be taken for a retry.
  LOCAL PERS dnum gpRequest:=0;
  LOCAL VAR socketdev gpSocket;
  LOCAL VAR gpmove gpPath{gpRoom};

  PROC GpConnect()
    VAR dnum hello{5};
    SocketClose gpSocket;
    SocketCreate gpSocket;
    SocketConnect gpSocket,gpHost,gpPort\Time:=5;
    GpSend "HELLO";
    IF NOT StrToVal(GpLine(),hello) GpFail "no greeting";
    IF hello{2}<>1 OR hello{3}<>3 GpFail "needs protocol 1 and csv_angles: abb";
  ENDPROC

  ! Only when there is no sole between the laser and the robot.
  PROC GpReset()
    VAR gpanswer answer;
    GpAsk "RESET",answer;
    IF answer.status<>0 GpFail "cannot reset: status "+ValToStr(answer.status);
  ENDPROC

  PROC GpGlueNext()
    VAR gpanswer answer;
    VAR gpanswer receipt;
    gpRequest:=gpRequest+1;
    IF gpRequest>1000000 gpRequest:=1;
    GpAsk "TRIGGER,"+DnumToStr(gpRequest,0),answer;
    WHILE answer.status=1 DO
      WaitTime 0.05;
      GpAsk "TRIGGER,"+DnumToStr(gpRequest,0),answer;
    ENDWHILE
    IF answer.status=2 THEN
      GpLoad answer.job,answer.total;
      GpRun answer.total;
    ELSEIF answer.status>=100 AND answer.status<200 THEN
      TPWrite "gluepath refused the sole: status "+ValToStr(answer.status);
    ELSE
      GpFail "status "+ValToStr(answer.status);
    ENDIF
    GpAsk "ACK,"+DnumToStr(answer.job,0),receipt;
  ENDPROC

  ! The whole path is read before the robot moves.
  PROC GpLoad(dnum job,num total)
    VAR dnum head{4};
    IF total>gpRoom GpFail "the path is longer than gpRoom";
    FOR i FROM 1 TO total DO
      GpSend "POSES,"+DnumToStr(job,0)+","+NumToStr(i,0)+",1";
      IF NOT StrToVal(GpLine(),head) GpFail "unreadable answer";
      IF head{1}<>2 OR head{2}<>job OR head{4}<>1 GpFail "the path was withdrawn";
      IF NOT StrToVal(GpLine(),gpPath{i}) GpFail "unreadable pose";
    ENDFOR
  ENDPROC

  PROC GpRun(num total)
    VAR robtarget target;
    VAR speeddata pace:=[100,200,5000,1000];
    VAR zonedata corner;
    VAR gpmove m;
    VAR num gunNext;
    VAR num after;
    target:=CRobT(\Tool:=tGun\WObj:=wSole);
    SetDO doGlue,0;
    ConfL\Off;
    FOR i FROM 1 TO total DO
      m:=gpPath{i};
      target.trans:=[m.x,m.y,m.z];
      target.rot:=NOrient([m.q1,m.q2,m.q3,m.q4]);
      pace.v_tcp:=m.pace;
      corner:=[FALSE,m.blend,m.blend,m.blend,5,m.blend,5];
      IF m.blend=0 corner:=fine;
      ! A pose says whether the gun is on during the move to it, so it is switched at the pose before.
      gunNext:=0;
      after:=i+1;
      IF after<=total gunNext:=gpPath{after}.gun;
      MoveLDO target,pace,corner,tGun\WObj:=wSole,doGlue,gunNext;
    ENDFOR
    ConfL\On;
  ENDPROC

  PROC GpAsk(string command,INOUT gpanswer answer)
    GpSend command;
    IF NOT StrToVal(GpLine(),answer) GpFail "unreadable answer";
  ENDPROC

  PROC GpSend(string command)
    SocketSend gpSocket\Str:=command+"\0D";
  ENDPROC

  ! One line, in brackets, so that StrToVal reads it as an array or a record. TCP may split or join lines anywhere.
  FUNC string GpLine()
    VAR string line:="[";
    VAR string letter:="";
    WHILE letter<>"\0A" DO
      IF letter<>"\0D" line:=line+letter;
      SocketReceive gpSocket\Str:=letter\ReadNoOfBytes:=1\Time:=5;
    ENDWHILE
    RETURN line+"]";
  ENDFUNC

  PROC GpFail(string reason)
    SetDO doGlue,0;
    ErrWrite "gluepath",reason;
    EXIT;
  ENDPROC
ENDMODULE
